package schema

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/slipway/slipway/internal/manifest"
)

// The tables in testdata/apiserver hold the rules to a real server. These tests cover what one server cannot show.

func inline(kind, fields string) string {
	apiVersion, kind, _ := strings.Cut(kind, " ")
	return "{apiVersion: " + apiVersion + ", kind: " + kind + ", " + fields + "}"
}

func TestRulesFollowTheVersion(t *testing.T) {
	const (
		named    = "metadata: {name: a}, "
		selected = "selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: a}]}}"
		job      = "jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: a}]}}}}"
	)
	for _, c := range []struct{ kind, fields, refusedIn, acceptedIn string }{
		{"v1 Service", "metadata: {name: 1a}, spec: {ports: [{port: 80}]}", "1.35", "1.36"},
		{"v1 Pod", named + "spec: {containers: [{name: c, image: a, env: [{name: 1a}]}]}", "1.31", "1.32"},
		{"v1 Pod", named + "spec: {containers: [{name: c, image: a}], tolerations: [{key: a, operator: Gt, value: '1'}]}", "1.34", "1.35"},
		{"apps/v1 StatefulSet", "metadata: {name: a.b}, spec: {" + selected + "}", "1.27", "1.26"},
		{"apps/v1 StatefulSet", named + "spec: {volumeClaimTemplates: [{metadata: {name: v}}], " + selected + "}", "1.34", "1.33"},
		{"apps/v1 StatefulSet", named + "spec: {serviceName: A, " + selected + "}", "1.33", "1.32"},
		{"batch/v1 CronJob", named + "spec: {schedule: 'TZ=UTC 0 0 * * *', " + job + "}", "1.29", "1.28"},
		{"autoscaling/v2 HorizontalPodAutoscaler", named + "spec: {maxReplicas: 1, scaleTargetRef: {kind: A, name: a}}", "1.34", "1.33"},
	} {
		for minor, refused := range map[string]bool{c.refusedIn: true, c.acceptedIn: false} {
			cluster := Cluster{Version: version.MustParseGeneric(minor)}
			if problems, _ := cluster.CheckAs(parseOne(t, inline(c.kind, c.fields)), Apply{}); (len(problems) > 0) != refused {
				t.Errorf("%s {%s} in %s: got %v", c.kind, c.fields, minor, problems)
			}
		}
	}
}

func TestAScheduleThatIsOnlyATimeZone(t *testing.T) {
	cluster := Cluster{Version: version.MustParseGeneric("1.28")}
	problems, _ := cluster.CheckAs(parseOne(t, inline("batch/v1 CronJob", "spec: {schedule: TZ=UTC}")), Apply{Partial: true})
	if len(problems) != 1 || problems[0].Field != "spec.schedule" {
		t.Errorf("got %v", problems)
	}
}

func TestFaults(t *testing.T) {
	var cluster Cluster
	cluster.Add(parseOne(t, widgetCRD))
	for text, want := range map[string][]Fault{
		inline("v1 ConfigMap", "date: {}"):                        {Unknown},
		inline("v1 ConfigMap", "data: {a/b: c}, date: {}"):        {BadValue, Unknown},
		inline("v1 ConfigMap", "data: {a: 1}"):                    {BadType},
		inline("v1 Secret", "data: {a: not base64}"):              {BadValue},
		inline("v1 ResourceQuota", "spec: {hard: {cpu: a}}"):      {BadValue},
		inline("v1 Service", "spec: {}"):                          {Missing},
		inline("v1 Servise", "spec: {}"):                          {BadAPI},
		inline("shop.example/v2 Widget", "spec: {}"):              {BadAPI},
		inline("shop.example/v1 Widget", "spec: {size: 3}"):       {BadValue},
		inline("shop.example/v1 Widget", "spec: {name: 3}"):       {BadType},
		inline("shop.example/v1 Widget", "spec: {title: a}"):      {Unknown},
		inline("argoproj.io/v1alpha1 AppProject", "metadata: {}"): {Missing},
	} {
		problems, _ := cluster.CheckAs(parseOne(t, text), Apply{})
		if !slices.EqualFunc(problems, want, func(p Problem, fault Fault) bool { return p.Fault == fault }) {
			t.Errorf("%s: got %v, want the faults %v", text, problems, want)
		}
	}
}

func TestAKindWithNoSchemaCanBeTooLarge(t *testing.T) {
	o := parseOne(t, inline("shop.example/v1 Other", "metadata: {name: a}, note: null, text: "+strings.Repeat("a", 300_000)))
	before := string(manifest.AppendJSON(nil, o.Data))
	problems, known := new(Cluster).CheckAs(o, Apply{ClientSide: true})
	if known || len(problems) != 1 || !strings.Contains(problems[0].Message, "ServerSideApply=true") {
		t.Errorf("got %v, known %v", problems, known)
	}
	if string(manifest.AppendJSON(nil, o.Data)) != before {
		t.Error("the check changed the object")
	}
}

func TestAQuantityWithAHugeExponent(t *testing.T) {
	for _, value := range []string{"1e999999999", "1e-999999999", " +.5E999999999"} {
		pod := parseOne(t, inline("v1 Pod", "spec: {containers: [{resources: {requests: {cpu: 1}, limits: {cpu: '"+value+"'}}}]}"))
		problems, _ := new(Cluster).CheckAs(pod, Apply{})
		if len(problems) != 1 || problems[0].Field != "spec.containers[0].resources.limits.cpu" {
			t.Errorf("%s: got %v", value, problems)
		}
		if fields := Immutable(pod, pod); fields != nil {
			t.Errorf("%s: the immutable fields are %q", value, fields)
		}
	}
}

func TestImmutable(t *testing.T) {
	for _, c := range []struct{ kind, before, after, want string }{
		{"v1 Secret", "immutable: true, stringData: {a: b, c: d}", "type: a, stringData: {a: e, c: f}", "immutable stringData type"},
		{"v1 ConfigMap", "immutable: true, data: {a: '1e999998'}", "immutable: true, data: {a: '1e999999'}", "data"},
		{"v1 Service", "spec: {}", "spec: {clusterIP: 10.0.0.1}", ""},
		{"v1 PersistentVolumeClaim", "spec: {}", "spec: {storageClassName: a}", ""},
		{"v1 Service", "spec: {}", "spec: {clusterIP: None, ports: 1}", ""},
		{"shop.example/v1 Service", "spec: {}", "spec: {clusterIP: None}", ""},
	} {
		got := Immutable(parseOne(t, inline(c.kind, c.before)), parseOne(t, inline(c.kind, c.after)))
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s {%s} to {%s}: got %q, want %q", c.kind, c.before, c.after, got, c.want)
		}
	}
}

// Kubernetes' validator goes through the annotations in Go's map order, and gives each error the same field.
func TestProblemsOfOneFieldHaveAFixedOrder(t *testing.T) {
	o := parseOne(t, inline("v1 ConfigMap", "metadata: {name: a, annotations: {'a b': x, /c: x, 'd e': x}}"))
	for range 100 {
		problems, _ := new(Cluster).CheckAs(o, Apply{})
		if len(problems) != 2 || problems[0].Message >= problems[1].Message {
			t.Fatalf("got %v, want two problems in the order of their messages", problems)
		}
	}
}
