package tools

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"syscall"
)

// File times mean nothing in Git, so make would take a committed result for up to date.
// A build's make therefore gives every rule one more prerequisite: a file that is newer
// than all that was committed, and older than all that the build writes. Unlike with
// `make -B`, a second call finds the work of the first done.

// Make is the tool that wraps the machine's make.
const Make = "make"

// These variables name the machine's make, and the file that is every rule's extra prerequisite.
const (
	RealMake   = "SLIPWAY_MAKE"
	BuildStart = "SLIPWAY_BUILD_START"
)

var (
	hasExtraPrerequisites = regexp.MustCompile(`(?m)^\.FEATURES :=.* extra-prereqs`)
	// targetVariable matches how make prints a variable that is set for one target.
	targetVariable = regexp.MustCompile(`(?m)^([^\s#=:%$]+): \S+ [:+]?= `)
	// suffixRule matches a rule such as ".jsonnet.yaml:", which may have no prerequisite.
	suffixRule = regexp.MustCompile(`(?m)^(\.[a-z][\w-]*(?:\.[\w-]+)?):$`)
	oneWord    = regexp.MustCompile(`^[\w/.+-]+$`)
)

func runMake(args []string) error {
	program := os.Getenv(RealMake)
	// Automake's rules would otherwise run configure again, and need its author's versions of the tools.
	args = append([]string{"--old-file=Makefile"}, args...)
	// The first goal does not exist, so make prints its rules and stops, with no recipe run.
	query := append([]string{"--print-data-base", "--question", "--no-builtin-rules", ".slipway-no-goal"}, args...)
	cmd := exec.Command(program, query...)
	cmd.Env = append(os.Environ(), "LC_ALL=C", FailureMark+"=")
	rules, _ := cmd.Output()
	// Under the name "make", $(MAKE) leads back here.
	argv := slices.Concat([]string{Make}, remakeFlags(rules, os.Getenv(BuildStart)), args)
	return syscall.Exec(program, argv, os.Environ())
}

func remakeFlags(rules []byte, buildStart string) []string {
	isOld := bytes.Contains(rules, []byte("\n.FEATURES :=")) && !hasExtraPrerequisites.Match(rules)
	if isOld || !oneWord.MatchString(buildStart) {
		return []string{"--always-make"} // GNU make before 4.3 has no other way.
	}
	const variable = ".EXTRA_PREREQS="
	flags := []string{variable + buildStart}
	// make ignores the global .EXTRA_PREREQS for a target that has any variable of its own.
	for _, match := range targetVariable.FindAllSubmatch(rules, -1) {
		flags = append(flags, "--eval="+string(match[1])+": "+variable+buildStart)
	}
	// A suffix rule must get no prerequisite, so an unused variable keeps the global one from it.
	for _, match := range suffixRule.FindAllSubmatch(rules, -1) {
		flags = append(flags, "--eval="+string(match[1])+": SLIPWAY_SUFFIX_RULE=")
	}
	return slices.Compact(flags)
}
