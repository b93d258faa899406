package provider

import "fmt"

// dead says that a worker falls under --replace-dead-workers: its VM runs and
// its Node is NotReady. While many Nodes are NotReady together the fault is
// more likely the network's, and their pods may well be running.
func (s *state) dead(w *worker) bool {
	many := s.fleet.notReady > max(1, len(s.fleet.nodes)/5)
	return s.cfg.ReplaceDeadWorkers && !many && w.node != nil && !w.node.Ready && w.vm.State == stateRunning
}

// dipping says that the group is at its minimum and must go below it for
// cluster-autoscaler to drain a dead worker.
func (s *state) dipping() bool {
	if s.fleet.notReady == 0 || s.journal.Job != nil || len(s.journal.Removals) > 0 || s.staying() < 2 || s.staying() > s.limits().Min {
		return false
	}
	for _, w := range s.fleet.workers {
		if s.dead(w) && !w.misnamed() && s.journal.holdOn(w.vm.ID) == nil {
			return true
		}
	}
	return false
}

// healthyProtected says that a lowered minimum cannot cost a healthy worker.
func (s *state) healthyProtected() bool {
	for _, w := range s.fleet.workers {
		if w.node != nil && !s.dead(w) && !w.node.Protected {
			return false
		}
	}
	return true
}

// growBack makes up for dead workers that took the group below its minimum.
// cluster-autoscaler does so only for pending pods, or if told to enforce the
// minimum. It goes first: from 1.36 it would order again what it did not order itself.
func (s *state) growBack(gates []Gate) {
	if s.journal.Owed == 0 || s.journal.Job != nil || shutTo(JobGrow, gates) != nil {
		return
	}
	if last := s.journal.Outcomes; len(last) > 0 && s.now.Sub(last[0].EndedAt) < growBackDelay {
		return
	}
	s.journal.addPlaceholders(min(s.journal.Owed, s.limits().Min-s.target()), s.now)
	s.journal.Owed = 0
}

func (s *state) deadWorkerAdvice(node *Node) string {
	w := s.fleet.byNode[node.Name]
	if w == nil {
		return "Repair or reboot its VM"
	}
	if s.dead(w) && s.fleet.joined > 1 {
		return "It will be replaced once cluster-autoscaler has drained it"
	}
	return fmt.Sprintf("Reboot its VM (`cmk reboot virtualmachine id=%s`), or, once sure that its pods are dead, free it for removal: "+
		"`kubectl delete pods -A --field-selector spec.nodeName=%s --force`", w.vm.ID, node.Name)
}
