package model

import (
	"slices"
	"time"

	"github.com/cks-autoscaler/cks-autoscaler/provider"
)

var startupTaint = provider.Taint{Key: "node.cilium.io/agent-not-ready", Effect: "NoSchedule"}

// taintNewNodes has every Node from now on keep a plug-in's taint for a while after Ready.
func (h *history) taintNewNodes() {
	h.Kube.OnRegister = func(n *provider.Node) {
		n.Taints = []provider.Taint{startupTaint}
		name := n.Name
		timer := time.AfterFunc(35*time.Second, func() { h.Kube.Edit(name, func(n *provider.Node) { n.Taints = nil }) })
		h.t.Cleanup(func() { timer.Stop() })
	}
}

// checkNoOrderIsInvitedTwice wants the maximum held while a new worker repels pods.
func (h *history) checkNoOrderIsInvitedTwice() {
	p := h.providers[0]
	if !h.gentle || p.Dead() || h.lagged {
		return
	}
	g, _ := p.Group()
	status := p.Status()
	isOld := func(w provider.WorkerStatus) bool {
		node, _ := h.Kube.Node(w.Node)
		return w.State == provider.WorkerReady && !node.Tainted && len(node.Taints) == 0 && time.Since(node.CreatedAt) > time.Minute
	}
	for _, w := range status.Workers {
		node, _ := h.Kube.Node(w.Node)
		repels := slices.Contains(node.Taints, startupTaint) && !node.Tainted && time.Since(node.CreatedAt) > time.Second
		if repels && slices.ContainsFunc(status.Workers, isOld) && g.Max > g.Target {
			h.failf("the group is %+v while Node %s is starting up", g, node.Name)
		}
	}
}
