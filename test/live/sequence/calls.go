package sequence

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cks-autoscaler/cks-autoscaler/test/live/api"
)

// The steps in this file are calls that the cluster's own keys make.

const scaleCommand = "scaleKubernetesCluster"

func call(name, command string, params func(*run) api.Params) step {
	return step{name: name, call: func(r *run) (string, error) { return "", r.Client().Run(r.ctx, command, params(r)) }}
}

// pinned names a role's present offering, so that 4.21 and later resize nothing.
func (r *run) pinned(role string, params api.Params) api.Params {
	params["id"] = r.ClusterID()
	if AtLeast(r.Release(), "4.21") {
		params["nodeofferings[0].node"], params["nodeofferings[0].offering"] = role, r.vm(role+"-1").OfferingID
	}
	return params
}

func (r *run) sized(n int) api.Params {
	return r.pinned("control", api.Params{"size": strconv.Itoa(n)})
}

func (r *run) ids(aliases []string) string {
	ids := make([]string, len(aliases))
	for i, alias := range aliases {
		ids[i] = r.vm(alias).ID
	}
	return strings.Join(ids, ",")
}

func size(n int) step {
	return call(fmt.Sprint("size ", n), scaleCommand, func(r *run) api.Params { return r.sized(n) })
}

func sizeWithoutPin(n int) step {
	return call(fmt.Sprint("size ", n, ", naming no offering"), scaleCommand, func(r *run) api.Params {
		return api.Params{"id": r.ClusterID(), "size": strconv.Itoa(n)}
	})
}

func remove(vms ...string) step {
	return call("nodeids "+strings.Join(vms, ", "), scaleCommand, func(r *run) api.Params {
		return r.pinned("control", api.Params{"nodeids": r.ids(vms)})
	})
}

func switchOn(minSize, maxSize int) step {
	return call(fmt.Sprint("autoscaling from ", minSize, " to ", maxSize), scaleCommand, func(r *run) api.Params {
		return r.pinned("worker", api.Params{"autoscalingenabled": "true", "minsize": strconv.Itoa(minSize), "maxsize": strconv.Itoa(maxSize)})
	})
}

var switchOff = call("autoscaling off", scaleCommand, func(r *run) api.Params {
	return r.pinned("worker", api.Params{"autoscalingenabled": "false"})
})

func onCluster(command string) step {
	return call(command, command, func(r *run) api.Params { return api.Params{"id": r.ClusterID()} })
}

var (
	startCluster = onCluster("startKubernetesCluster")
	stopCluster  = onCluster("stopKubernetesCluster")
)

func onVM(command, vm string) step {
	return call(command+" "+vm, command, func(r *run) api.Params { return api.Params{"id": r.vm(vm).ID} })
}

func protect(vm string) step {
	return call("deleteprotection on "+vm, "updateVirtualMachine", func(r *run) api.Params {
		return api.Params{"id": r.vm(vm).ID, "deleteprotection": "true"}
	})
}

func attachISO(vm string) step {
	return call("attachIso to "+vm, "attachIso", func(r *run) api.Params { return api.Params{"id": r.ISOID(), "virtualmachineid": r.vm(vm).ID} })
}

func detachISO(vm string) step {
	return call("detachIso from "+vm, "detachIso", func(r *run) api.Params { return api.Params{"virtualmachineid": r.vm(vm).ID} })
}

func removeNodes(vm string) step {
	const command = "removeNodesFromKubernetesCluster"
	return call(command+" "+vm, command, func(r *run) api.Params { return api.Params{"id": r.ClusterID(), "nodeids": r.vm(vm).ID} })
}

// addRule makes an ingress rule. With ports of zero it names none.
func addRule(protocol string, from, to int, cidr string) step {
	return step{name: fmt.Sprintf("a rule for %s %d-%d from %s", protocol, from, to, cidr), call: func(r *run) (string, error) {
		rules, err := r.rules()
		if len(rules) == 0 {
			return "", errors.Join(errors.New("no rule shows the network's address"), err)
		}
		params := api.Params{"ipaddressid": rules[0].IPAddressID, "protocol": protocol, "cidrlist": cidr}
		if from > 0 {
			params["startport"], params["endport"] = strconv.Itoa(from), strconv.Itoa(to)
		}
		return "", r.Client().Run(r.ctx, "createFirewallRule", params)
	}}
}

// deleteRule deletes the ingress rule that starts at this port and has this source.
func deleteRule(port int, cidr string) step {
	return step{name: fmt.Sprintf("delete the rule for %d from %s", port, cidr), call: func(r *run) (string, error) {
		rules, err := r.rules()
		i := slices.IndexFunc(rules, func(rule api.FirewallRule) bool { return rule.StartPort == port && rule.CIDRList == cidr })
		if i < 0 {
			return "there is none", err
		}
		return "", r.Client().Run(r.ctx, "deleteFirewallRule", api.Params{"id": rules[i].ID})
	}}
}

// readDomainLimit asks as a user would for the domain's limit on volumes.
var readDomainLimit = step{name: "listResourceLimits for the domain's volumes", call: func(r *run) (string, error) {
	limit, err := api.First[struct {
		Max     int
		Account string
	}](r.ctx, r.Client(), "listResourceLimits", api.Params{"domainid": r.cluster.DomainID, "resourcetype": string(api.Volumes)})
	return fmt.Sprint(limit.Max, when(limit.Account != "", ", the account's")), err
}}

// denied answers with those of the commands that the role refuses. The role is
// checked before the parameters, and each call names an id that nothing has.
func denied(commands ...string) step {
	return step{name: "which are denied: " + strings.Join(commands, ", "), call: func(r *run) (string, error) {
		var refused []string
		for _, command := range commands {
			_, err := r.Client().Call(r.ctx, command, api.Params{"id": r.vm("none").ID})
			if failure, ok := errors.AsType[*api.Error](err); ok && failure.Code == 432 {
				refused = append(refused, command)
			} else if !ok && err != nil {
				return "", err
			}
		}
		return strings.Join(refused, ", "), nil
	}}
}

// beginSize leaves its job running, for endOfJob.
func beginSize(n int) step {
	return step{name: fmt.Sprint("begin size ", n), arrange: func(r *run) error {
		reply, err := r.Client().Call(r.ctx, scaleCommand, r.sized(n))
		r.job = reply.Text("jobid")
		return err
	}}
}

var endOfJob = step{name: "the end of the job that was begun", call: func(r *run) (string, error) {
	_, err := r.Client().Await(r.ctx, scaleCommand, r.job)
	return "", err
}}
