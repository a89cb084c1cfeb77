package schema

import (
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // A time zone must not be refused because this machine lacks it.

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

func checkJob(c checker, job *batchv1.Job) {
	checkJobSpec(c.at("spec"), &job.Spec)
	if ptr.Deref(job.Spec.ManualSelector, false) {
		c.requireFor(job.Spec.Selector != nil, "spec.selector", "with manualSelector")
	} else {
		c.refuseIfWhole(len(job.Name) > 63, "metadata.name", "must have at most 63 characters, as it becomes a label of the Job's pods")
	}
}

func checkJobSpec(c checker, job *batchv1.JobSpec) {
	atLeast(c, "parallelism", job.Parallelism, 0)
	atLeast(c, "completions", job.Completions, 0)
	atLeast(c, "backoffLimit", job.BackoffLimit, 0)
	atLeast(c, "activeDeadlineSeconds", job.ActiveDeadlineSeconds, 0)
	atLeast(c, "ttlSecondsAfterFinished", job.TTLSecondsAfterFinished, 0)
	mode := ptr.Deref(job.CompletionMode, "")
	oneOf(c, "completionMode", mode, "NonIndexed", "Indexed")
	if mode == batchv1.IndexedCompletion && job.Parallelism != nil {
		c.requireFor(job.Completions != nil, "completions", "for an Indexed Job")
	}
	checkLabelsAndAnnotations(c.at("template.metadata"), &job.Template)
	pod, policy := c.at("template.spec"), job.Template.Spec.RestartPolicy
	checkPodSpec(pod, &job.Template.Spec, nil)
	pod.requireFor(policy != "", "restartPolicy", "in a Job, and must be Never or OnFailure")
	oneOf(pod, "restartPolicy", policy, "Never", "OnFailure")
	if job.PodFailurePolicy != nil && c.minor >= 26 {
		pod.refuse(policy == corev1.RestartPolicyOnFailure, "restartPolicy", "must be Never with a podFailurePolicy")
	}
}

func checkCronJob(top checker, job *batchv1.CronJob) {
	top.refuse(len(job.Name) > 52, "metadata.name", "must have at most 52 characters, as the name of each Job adds 11")
	c, spec := top.at("spec"), &job.Spec
	c.require(spec.Schedule != "", "schedule")
	checkSchedule(c, spec.Schedule)
	c.refuse(spec.TimeZone != nil && !isTimeZone(*spec.TimeZone), "timeZone", "must be a time zone, such as Europe/Paris or Etc/UTC")
	oneOf(c, "concurrencyPolicy", spec.ConcurrencyPolicy, "Allow", "Forbid", "Replace")
	atLeast(c, "startingDeadlineSeconds", spec.StartingDeadlineSeconds, 0)
	atLeast(c, "successfulJobsHistoryLimit", spec.SuccessfulJobsHistoryLimit, 0)
	atLeast(c, "failedJobsHistoryLimit", spec.FailedJobsHistoryLimit, 0)
	checkJobSpec(c.at("jobTemplate.spec"), &spec.JobTemplate.Spec)
	c.refuse(spec.JobTemplate.Spec.Selector != nil, "jobTemplate.spec.selector", "is not allowed in a CronJob")
}

func checkSchedule(c checker, schedule string) {
	if schedule == "" {
		return
	}
	if strings.Contains(schedule, "TZ") && c.minor >= 29 {
		c.add("schedule", "must not have TZ or CRON_TZ; use timeZone", BadValue)
		return
	}
	// The parser panics on a time zone with nothing after it.
	isValid := !strings.Contains(schedule, "TZ") || strings.Contains(schedule, " ")
	if isValid {
		_, err := cron.ParseStandard(schedule)
		isValid = err == nil
	}
	c.refuse(!isValid, "schedule", "must be a cron schedule of five fields, each within its range, or a name such as @daily")
}

func isTimeZone(name string) bool {
	hasOddPart := slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return part == "" || part == "." })
	if hasOddPart || strings.EqualFold(name, "Local") {
		return false
	}
	_, err := time.LoadLocation(name)
	return err == nil
}
