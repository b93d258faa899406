package provider

import (
	"context"
	"fmt"
	"slices"
	"time"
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
	// unburied is why they could not be, which waiting would not change.
	unburied string
}

// goes says that nothing stands in the way of the removal.
func (f finding) goes() bool { return f.blocked == "" && !f.untainted && len(f.corpses) == 0 }

func (s *state) judge(w *worker, in Inspection) finding {
	if in.Node == nil || in.Node.UID != w.node.UID {
		return finding{blocked: "its Node is gone, and CKS cannot remove a VM without draining its Node"}
	}
	f := finding{untainted: !in.Node.Tainted}
	if w.misnamed() {
		f.blocked = s.keptBecause(w, false)
	}
	if in.Node.protectedByOthers() {
		f.blocked = "someone has annotated it with scale-down-disabled"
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
	deadSeen, began := false, time.Now()
	for _, r := range v.journal.Removals {
		w := v.fleet.byVM[r.VM]
		dead := w != nil && v.dead(w)
		// Those left out go with a later job. The blocked are watched by reinspect.
		if len(cleared) == maxJobWorkers || time.Since(began) > inspectionTime || dead && deadSeen || r.Blocked != "" {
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
		if f.goes() {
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
		return finding{corpses: corpses, unburied: "it is the only worker, which CKS cannot remove"}, nil
	}
	for _, pod := range corpses {
		if err := p.kube.ForceDelete(ctx, pod); err != nil {
			return finding{corpses: corpses, unburied: fmt.Sprintf("pod %s/%s cannot be force-deleted: %v", pod.Namespace, pod.Name, err)}, nil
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
		f.unburied = fmt.Sprintf("pod %s/%s outlived a forced deletion", f.corpses[0].Namespace, f.corpses[0].Name)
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
		switch f := findings[r.VM]; {
		case j.inJob(r.VM):
			return false
		case f.untainted:
			s.withdraw(r)
		case f.unburied != "":
			s.handBack(r, hold{Reason: f.unburied, Until: s.now.Add(firstRemovalBackoff)})
		default:
			return false
		}
		return true
	})
}
