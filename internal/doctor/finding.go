package doctor

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cks-autoscaler/cks-autoscaler/internal/terminal"
)

const (
	maxText = 1000
	// maxNames and maxFindings keep a report readable on a large cluster.
	maxNames    = 5
	maxFindings = 12
)

// severity orders findings; a check takes that of its worst.
type severity int

const (
	skip severity = iota
	ok
	warn
	fail
)

func (s severity) String() string { return [...]string{"skip", "ok", "warn", "fail"}[s] }

// finding is one observation. Its constructors clean the text, much of which
// comes from the two APIs.
type finding struct {
	severity severity
	detail   string
	advice   string
	commands []command
}

func newFinding(s severity, format string, args ...any) finding {
	return finding{severity: s, detail: terminal.Clean(fmt.Sprintf(format, args...), maxText)}
}

func skipf(format string, args ...any) finding { return newFinding(skip, format, args...) }
func okf(format string, args ...any) finding   { return newFinding(ok, format, args...) }
func warnf(format string, args ...any) finding { return newFinding(warn, format, args...) }
func failf(format string, args ...any) finding { return newFinding(fail, format, args...) }

func (f finding) fix(advice string, commands ...command) finding {
	f.advice, f.commands = terminal.Clean(advice, maxText), commands
	return f
}

// diagnosisError is a finding that also keeps a fact from being had.
type diagnosisError struct{ finding }

func (e diagnosisError) Error() string { return e.detail }
func (f finding) asError() error       { return diagnosisError{f} }

// orOK returns the findings, or else that all is well.
func orOK(findings []finding, format string, args ...any) []finding {
	if len(findings) > 0 {
		return findings
	}
	return []finding{okf(format, args...)}
}

// see points at a section of the manual.
func see(heading string) string {
	return "See docs/troubleshooting.md#" + strings.ReplaceAll(strings.ToLower(heading), " ", "-")
}

// command is the words of a shell command, before quoting.
type command []string

func kubectl(namespace string, args ...string) command {
	if namespace == "" {
		return append(command{"kubectl"}, args...)
	}
	return append(command{"kubectl", "-n", namespace}, args...)
}

// inContext points the findings' commands at the cluster that doctor was pointed at.
func inContext(findings []finding, flags []string) []finding {
	var forKubectl, forHelm []string
	for _, flag := range flags {
		switch name, value, _ := strings.Cut(flag, "="); name {
		case "--kubeconfig":
			forKubectl, forHelm = append(forKubectl, flag), append(forHelm, flag)
		case "--context":
			forKubectl, forHelm = append(forKubectl, flag), append(forHelm, "--kube-context="+value)
		}
	}
	extra := map[string][]string{"kubectl": forKubectl, "helm": forHelm}
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].commands = slices.Clone(findings[i].commands)
		for j, c := range findings[i].commands {
			findings[i].commands[j] = slices.Concat(c, extra[c[0]])
		}
	}
	return findings
}

func cmk(verb, noun, id string) command { return command{"cmk", verb, noun, "id=" + id} }

var needsNoQuotes = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// words quotes the command, so that a name from either API stays one argument
// when it is pasted into a shell.
func (c command) words() []string {
	words := make([]string, len(c))
	for i, word := range c {
		word = terminal.Clean(word, maxText)
		if !needsNoQuotes.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		words[i] = word
	}
	return words
}

// some names the first few.
func some(names []string) string {
	if len(names) <= maxNames {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNames], ", "), len(names)-maxNames)
}

// sentence makes a sentence of an error or of one of the provider's reasons.
func sentence(text string) string {
	text = strings.TrimSuffix(strings.TrimSpace(text), ".")
	// A first word such as "api-key" or "/etc/x" is a name, and keeps its case.
	if first, _, _ := strings.Cut(text, " "); first != "" && strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") == "" {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return text + "."
}
