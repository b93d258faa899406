package provider

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"
)

// The reasons of our Events.
const (
	reasonJobStarted       = "ScaleJobStarted"
	reasonJobSucceeded     = "ScaleJobSucceeded"
	reasonJobFailed        = "ScaleJobFailed"
	reasonGrowthFailed     = "GrowthFailed"
	reasonHandedBack       = "RemovalHandedBack"
	reasonProviderIDSet    = "ProviderIDSet"
	reasonPodsForceDeleted = "PodsForceDeleted"
	reasonGateShut         = "GateShut"
	reasonGateOpened       = "GateOpened"
	reasonStray            = "StrayWorker"
	reasonStranger         = "UnmatchedNode"
	reasonUnclear          = "UnclearRole"
	reasonExternal         = "ExternalNodes"
	reasonSilent           = "AutoscalerSilent"
)

const (
	// remindEvery keeps a lasting fault's Event well inside the hour for which
	// the API server holds it.
	remindEvery = 10 * time.Minute
	// rewordAfter bounds the Events of a fault whose wording keeps changing.
	rewordAfter = 30 * time.Second
	silentAfter = 5 * time.Minute
)

// emit logs an Event and records it.
func (p *Provider) emit(e Event) {
	level := slog.LevelInfo
	if e.Warning {
		level = slog.LevelWarn
	}
	attrs := []slog.Attr{slog.String("reason", e.Reason)}
	if e.Node != "" {
		attrs = append(attrs, slog.String("node", e.Node))
	}
	p.log.LogAttrs(context.Background(), level, e.Message, attrs...)
	p.kube.Record(e)
}

// herald announces lasting faults: when they begin, now and then while they
// last, and for gates when they end.
type herald struct {
	told map[topic]telling
}

type topic struct {
	reason string
	gate   GateName
}

type telling struct {
	event Event
	at    time.Time
}

func (h *herald) proclaim(p *Provider, v *view) {
	faults := v.faults()
	if heard := later(p.autoscalerSeen.get(), p.startedAt); v.now.Sub(heard) > silentAfter {
		faults[topic{reason: reasonSilent}] = Event{Reason: reasonSilent, Warning: true, Message: fmt.Sprintf(
			"cluster-autoscaler has not called for over %s; it may be down, or another autoscaler may hold the lease cluster-autoscaler", silentAfter)}
	}
	if h.told == nil {
		h.told = map[topic]telling{}
	}
	for t, last := range h.told {
		// A removal may pass the ready-count gate, and hides it while it runs.
		hidden := t.gate == gateReadyCount && v.journal.Job != nil && v.journal.Job.Kind == JobRemove
		if _, lasts := faults[t]; lasts || hidden || t.gate == "" && v.prompted() {
			continue
		}
		delete(h.told, t)
		if t.gate == "" {
			continue
		}
		message := fmt.Sprintf("gate %s is open again", t.gate)
		if len(v.shut) > 0 {
			message = fmt.Sprintf("gate %s no longer holds jobs, but gate %s does", t.gate, v.shut[0].Name)
		}
		p.emit(Event{Reason: reasonGateOpened, Node: last.event.Node, Message: message})
	}
	for t, event := range faults {
		last, known := h.told[t]
		age := v.now.Sub(last.at)
		if !known || event.Warning && age >= remindEvery || event != last.event && (age >= rewordAfter || event.Node != last.event.Node && age >= tick) {
			h.told[t] = telling{event: event, at: v.now}
			p.emit(event)
		}
	}
}

func (v *view) faults() map[topic]Event {
	faults := map[topic]Event{}
	for _, g := range v.shut {
		faults[topic{reasonGateShut, g.Name}] = Event{
			Reason: reasonGateShut, Warning: true, Node: g.Node, Message: fmt.Sprintf("gate %s is shut: %s", g.Name, g.Reason),
		}
	}
	// Until the prompted listing is in, a mismatch is most likely our own lag.
	if v.prompted() {
		return faults
	}
	add := func(e Event) { faults[topic{reason: e.Reason}] = e }
	var strays, external []string
	for _, vm := range v.fleet.unjoined {
		if w := v.fleet.byVM[vm.ID]; w != nil && v.workerState(w) == WorkerStray {
			strays = append(strays, vm.Name)
		}
	}
	if len(strays) > 0 {
		add(Event{Reason: reasonStray, Warning: true, Message: fmt.Sprintf(
			"stray worker VM %s has no Node; CKS cannot remove it, so it is left alone and counts towards the maximum", some(strays))})
	}
	if strangers := v.fleet.strangers; len(strangers) > 0 {
		add(Event{Reason: reasonStranger, Warning: true, Node: strangers[0].Node, Message: fmt.Sprintf(
			"Node %s matches no VM and is left alone: %s (%s in all)", strangers[0].Node, strangers[0].Reason, count(len(strangers), "such Node"))})
	}
	if unclear := v.fleet.unclear; len(unclear) > 0 {
		add(Event{Reason: reasonUnclear, Warning: true, Message: fmt.Sprintf(
			"VM %s is not named as CKS names workers, so it is left alone and counts towards the maximum; give it back its name", some(unclear))})
	}
	for _, vm := range v.fleet.cluster.VMs {
		if vm.External {
			external = append(external, vm.Name)
		}
	}
	if len(external) > 0 {
		add(Event{Reason: reasonExternal, Message: fmt.Sprintf(
			"external node %s is outside the group; CloudStack 4.22 is reported to fail scaling such clusters on a firewall rule", some(external))})
	}
	return faults
}

// awaited holds the new workers whose Nodes are not Ready yet.
type awaited struct {
	mu      sync.Mutex
	workers []arrival
}

func (a *awaited) add(arrivals []arrival) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.workers = append(a.workers, arrivals...)
}

func (a *awaited) check(v *view, observer Observer) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.workers = slices.DeleteFunc(a.workers, func(w arrival) bool {
		node := v.fleet.nodeOf(w.vm)
		if node != nil && node.Ready {
			observer.WorkerReady(v.now.Sub(w.requestedAt))
		}
		return node == nil || node.Ready
	})
}
