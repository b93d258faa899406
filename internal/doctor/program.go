package doctor

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// program is a container with its pod.
type program struct {
	container

	pod *pod
}

func programs(pods []*pod, match func(program) bool) []program {
	var found []program
	for _, p := range pods {
		for _, c := range p.containers {
			if candidate := (program{c, p}); match(candidate) {
				found = append(found, candidate)
			}
		}
	}
	return found
}

// is tells a program by its executable or its image.
func (p program) is(name string) bool {
	image, _ := splitImage(p.image)
	return image == name || len(p.argv) > 0 && path.Base(p.argv[0]) == name
}

// flag returns the last value given to a flag; "true" if it stands alone.
func (p program) flag(name string) (value string) {
	for i, arg := range p.argv {
		key, inline, hasValue := strings.Cut(arg, "=")
		switch {
		case key != "--"+name:
		case hasValue:
			value = inline
		case i+1 < len(p.argv) && !strings.HasPrefix(p.argv[i+1], "-"):
			value = p.argv[i+1]
		default:
			value = "true"
		}
	}
	return value
}

func (p program) enabled(flag string, byDefault bool) bool {
	if value, err := strconv.ParseBool(p.flag(flag)); err == nil {
		return value
	}
	return byDefault
}

func (p program) number(flag string, byDefault float64) float64 {
	if value, err := strconv.ParseFloat(p.flag(flag), 64); err == nil {
		return value
	}
	return byDefault
}

func (p program) duration(flag string, byDefault time.Duration) time.Duration {
	if value, err := time.ParseDuration(p.flag(flag)); err == nil {
		return value
	}
	return byDefault
}

// comingUp says that it is at a step that every new pod passes through.
func (p program) comingUp() bool {
	usual := []string{"Pending", "waiting: ContainerCreating", "waiting: PodInitializing"}
	return slices.Contains(usual, p.trouble) && time.Since(p.pod.started) < silence
}

func (p program) logs() command { return kubectl(p.pod.namespace, "logs", p.pod.name, "-c", p.name) }

// notRunning reports a program in trouble.
func (p program) notRunning(what string) finding {
	look := []command{kubectl(p.pod.namespace, "describe", "pod", p.pod.name)}
	if p.pod.running {
		look = append(look, append(p.logs(), "--previous"))
	}
	if p.comingUp() {
		return warnf("%s in pod %s is still starting (%s).", what, p.pod, p.trouble).fix("Run doctor again in a minute, or:", look...)
	}
	return failf("%s in pod %s does not run (%s).", what, p.pod, p.trouble).fix("Find out why:", look...)
}
