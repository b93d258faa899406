package doctor

import (
	"slices"
	"strings"
)

// toRepair gives the last of the findings the one fix that serves them all.
func toRepair(f *facts, findings ...finding) []finding {
	if len(findings) == 0 {
		return nil
	}
	advice := "This shows the steps that mend it, and asks before it takes them:"
	if own, _ := f.liveStatus(); own.Healing.Doing != "" || len(own.Healing.Steps) > 0 && own.Healing.Held == "" {
		advice = "The provider is mending this, as `cks-autoscaler status` shows. To do it now:"
	}
	last := &findings[len(findings)-1]
	*last = last.fix(advice, slices.Concat(command{"cks-autoscaler", "repair"}, f.opts.Flags))
	return findings
}

// healingFaults are what only a running provider knows.
func healingFaults(f *facts) (findings []finding) {
	own, _ := f.liveStatus()
	if h := own.Healing; h.GaveUp {
		findings = append(findings, failf("A repair is left undone: %s.", strings.Join(h.Left, "; ")).fix(see("A repair gave up")))
	}
	if vms := own.Healing.Unforwarded; len(vms) > 0 {
		findings = append(findings, warnf("Adopted, and without the SSH forward that a CKS upgrade needs: VM %s.", some(vms)).
			fix("Upgrade only after the next growth or removal, which makes the forwards."))
	}
	return findings
}
