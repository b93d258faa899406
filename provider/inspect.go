package provider

import (
	"context"
	"fmt"
	"slices"
)

// finding is what an inspection means for a worker's removal.
type finding struct {
	// blocked is what would fail or hang CKS's `kubectl drain`, or "".
	blocked string
	// untainted says that cluster-autoscaler no longer wants the Node gone.
	untainted bool
	// corpses are the Terminating pods of a dead worker. They must be
	// force-deleted before the job, and do not count as blocking.
	corpses []Pod
}

func (s *state) judge(w *worker, in Inspection) finding {
	if in.Node == nil || in.Node.UID != w.node.UID {
		return finding{blocked: "its Node is gone, and CKS cannot remove a VM without draining its Node"}
	}
	f := finding{untainted: !in.Node.Tainted}
	if w.misnamed() {
		f.blocked = s.keptBecause(w, false)
	}
	for _, pod := range in.Pods {
		var problem string
		switch {
		case pod.HasFinalizers && pod.Terminating:
			problem = "is Terminating behind a finalizer, which would hang CKS's drain"
		case pod.Finished:
			continue
		case pod.Terminating && !in.Node.Ready && s.dead(w):
			f.corpses = append(f.corpses, pod)
			continue
		case !in.Node.Ready:
			problem = "cannot end while the Node is NotReady. " + s.deadWorkerAdvice(w.node)
		case pod.Terminating:
			problem = "is still Terminating, which would hang CKS's drain"
		case pod.Unmanaged:
			problem = "has no controller, which would fail CKS's drain"
		case pod.Guarded:
			problem = "is held by a PodDisruptionBudget, which would hang CKS's drain"
		default:
			continue
		}
		f.blocked = fmt.Sprintf("pod %s/%s %s", pod.Namespace, pod.Name, problem)
		break
	}
	return f
}

func (p *Provider) inspect(ctx context.Context, v *view, vmID string) (finding, error) {
	w := v.fleet.byVM[vmID]
	if w == nil || w.node == nil {
		return finding{blocked: "its VM no longer matches a worker's Node"}, nil
	}
	in, err := p.kube.Inspect(ctx, w.node.Name)
	if err != nil {
		return finding{}, fmt.Errorf("inspecting Node %s: %w", w.node.Name, err)
	}
	return v.judge(w, in), nil
}

// clearRemovals inspects the waiting removals just before their job, notes in
// the journal those that cannot go, and returns the VMs that can.
func (p *Provider) clearRemovals(ctx context.Context, v *view) (map[string]bool, error) {
	cleared, findings := map[string]bool{}, map[string]finding{}
	deadSeen := false
	for _, r := range v.journal.Removals {
		w := v.fleet.byVM[r.VM]
		dead := w != nil && v.dead(w)
		if len(cleared) == maxJobWorkers || dead && deadSeen {
			continue
		}
		f, err := p.inspect(ctx, v, r.VM)
		if err != nil {
			return nil, err
		}
		if f.blocked == "" && !f.untainted && len(f.corpses) > 0 {
			if f, err = p.bury(ctx, v, r, f.corpses); err != nil {
				return nil, err
			}
		}
		findings[r.VM] = f
		if f.blocked == "" && !f.untainted {
			cleared[r.VM], deadSeen = true, deadSeen || dead
		}
	}
	_, err := p.commit(ctx, func(s *state) error {
		s.noteFindings(findings)
		return nil
	})
	return cleared, err
}

// bury force-deletes a dead worker's Terminating pods and inspects it again.
func (p *Provider) bury(ctx context.Context, v *view, r removal, corpses []Pod) (finding, error) {
	if v.fleet.joined < 2 || v.fleet.cluster.Size < 2 {
		return finding{blocked: "it is the only worker, which CKS cannot remove"}, nil
	}
	for _, pod := range corpses {
		if err := p.kube.ForceDelete(ctx, pod); err != nil {
			return finding{}, fmt.Errorf("force-deleting pod %s/%s: %w", pod.Namespace, pod.Name, err)
		}
	}
	f, err := p.inspect(ctx, v, r.VM)
	if gone := len(corpses) - len(f.corpses); err == nil && gone > 0 {
		p.emit(Event{
			Reason: reasonPodsForceDeleted, Warning: true, Node: r.Node,
			Message: fmt.Sprintf("force-deleted %s on dead Node %s", count(gone, "Terminating pod"), r.Node),
		})
	}
	if len(f.corpses) > 0 {
		f.blocked = fmt.Sprintf("pod %s/%s outlived a forced deletion", f.corpses[0].Namespace, f.corpses[0].Name)
	}
	return f, err
}

func (s *state) noteFindings(findings map[string]finding) {
	j := &s.journal
	for i, r := range j.Removals {
		if f, ok := findings[r.VM]; ok && !j.inJob(r.VM) {
			j.Removals[i].Blocked = f.blocked
		}
	}
	j.Removals = slices.DeleteFunc(j.Removals, func(r removal) bool {
		withdrawn := findings[r.VM].untainted && !j.inJob(r.VM)
		if withdrawn {
			s.withdraw(r)
		}
		return withdrawn
	})
}
