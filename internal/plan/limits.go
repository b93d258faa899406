package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cks-autoscaler/cks-autoscaler/internal/diagnose"
	"github.com/cks-autoscaler/cks-autoscaler/internal/inventory"
)

// Limits are the bounds on the number of workers.
type Limits struct {
	Min    int          `json:"min"`
	Max    int          `json:"max"`
	Source LimitsSource `json:"source,omitempty"`
}

// LimitsSource says where the limits come from.
type LimitsSource string

// The sources of limits, in order of precedence.
const (
	LimitsFromCKS  LimitsSource = "cks"
	LimitsFromFlag LimitsSource = "flag"
	LimitsNone     LimitsSource = "none"
)

// LimitsOf follows CKS while its switch is on, as the in-tree provider did.
func LimitsOf(s *State) Limits {
	if c := s.Inventory.Cluster; c.Autoscaling && c.MinSize > 0 && c.MaxSize >= c.MinSize {
		return Limits{Min: c.MinSize, Max: c.MaxSize, Source: LimitsFromCKS}
	}
	if s.Config.Max > 0 {
		return Limits{Min: s.Config.Min, Max: s.Config.Max, Source: LimitsFromFlag}
	}
	return Limits{Min: Target(s), Max: Target(s), Source: LimitsNone}
}

// Staying counts the workers that have a Node and are not being removed.
func Staying(s *State) int {
	n := s.Inventory.Joined
	for _, r := range s.Journal.Removals {
		if s.Inventory.NodeOf(r.VM) != nil {
			n--
		}
	}
	return n
}

// Target is the size that cluster-autoscaler is told the group is heading for.
func Target(s *State) int { return Staying(s) + len(s.Journal.Placeholders) }

// maxWorkerVMs is the most worker VMs that the limits and CKS's own cap allow.
func maxWorkerVMs(s *State) int {
	inv, most := s.Inventory, LimitsOf(s).Max
	if s.Journal.SizeCap.Nodes > 0 {
		most = min(most, s.Journal.SizeCap.Nodes-inv.Cluster.ControlNodes-len(inv.External))
	}
	return most - len(inv.Unclear)
}

// MaxTarget leaves room for the strays, which count towards the maximum but not
// towards the target.
func MaxTarget(s *State) int {
	strays := 0
	for _, vm := range s.Inventory.Unjoined {
		if s.Inventory.Worker(vm.ID) != nil && !slices.Contains(s.Journal.Incoming, vm.ID) && s.Journal.RemovalOf(vm.ID) == nil {
			strays++
		}
	}
	return max(maxWorkerVMs(s)-strays, 0)
}

// floorFor is how many workers must remain after this one is removed.
func floorFor(s *State, w *inventory.Worker) int {
	if replaceable(s, w) {
		return 1
	}
	return max(1, LimitsOf(s).Min)
}

// accepting fails while the operator wants no change at all.
func accepting(s *State) error {
	facts := s.Facts()
	if gate := cmp.Or(diagnose.Check(diagnose.Paused, facts), diagnose.Check(diagnose.NoLimits, facts)); gate != nil {
		return fmt.Errorf("%w: %s", ErrRefused, gate.Reason())
	}
	return nil
}
