release: 4.22.1.0
sequences:
  a project's stand-in ends a growth:
  - nodes: control-1, worker-1
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1
    result: ok
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: 'which are denied: scaleKubernetesCluster, listVirtualMachines, listVolumes,
      listFirewallRules, createFirewallRule, deleteFirewallRule, listLoadBalancerRules,
      listPortForwardingRules, listNetworks, listPublicIpAddresses, startKubernetesCluster,
      startVirtualMachine, rebootVirtualMachine, attachIso, listAsyncJobs, listEvents,
      listKubernetesSupportedVersions, listCapabilities, listProjects'
    text: listPortForwardingRules, startKubernetesCluster, startVirtualMachine, rebootVirtualMachine,
      attachIso, listAsyncJobs, listEvents, listKubernetesSupportedVersions, listCapabilities,
      listProjects
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1, worker-2
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: the end of the job that was begun
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1
    result: ok
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: nodeids worker-2
    vms: control-1 Running, worker-1 Running
  a rule covers every port:
  - nodes: control-1, worker-1, worker-2, worker-3
    rules: tcp 2222-2225 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 3
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  - nodes: control-1, worker-1, worker-2, worker-3
    result: refused with 537
    rules: tcp 2222-2225 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 3
    state: Running
    step: a rule for tcp 1-65535 from 0.0.0.0/0
    text: The range specified, 1-65535, conflicts with rule FirewallRule {…} which
      has 2222-2225
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  - nodes: control-1, worker-1, worker-2, worker-3
    result: ok
    rules: tcp 1-65535 from 192.0.2.0/24, tcp 2222-2225 from 0.0.0.0/0, tcp 6443-6443
      from 0.0.0.0/0
    size: 3
    state: Running
    step: a rule for tcp 1-65535 from 192.0.2.0/24
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  - nodes: control-1, worker-1, worker-2, worker-3, worker-4
    result: ok
    rules: tcp 1-65535 from 192.0.2.0/24, tcp 2222-2226 from 0.0.0.0/0, tcp 6443-6443
      from 0.0.0.0/0
    size: 4
    state: Running
    step: size 4
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running,
      worker-4 Running
  a worker has delete protection:
  - nodes: control-1, worker-1, worker-2
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-2
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: deleteprotection on worker-2
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1
    result: ok
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: nodeids worker-2
    vms: control-1 Running, worker-1 Running
  etcd nodes:
  - nodes: control-1, worker-1
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 50000-50000 from 0.0.0.0/0, tcp 6443-6443
      from 0.0.0.0/0
    size: 1
    state: Running
    step: at first
    vms: control-1 Running, etcd-1 Running with the ISO, worker-1 Running
  - nodes: control-1, worker-1, worker-2
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 50000-50000 from 0.0.0.0/0, tcp 6443-6443
      from 0.0.0.0/0
    size: 2
    state: Running
    step: size 2
    vms: control-1 Running, etcd-1 Running with the ISO, worker-1 Running, worker-2
      Running
  - nodes: control-1, worker-1, worker-2
    result: job failed with 530
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Alert
    step: size 3
    text: 'Scaling failed for Kubernetes cluster : shop, unable to update network
      rules'
    vms: control-1 Running, etcd-1 Running with the ISO, worker-1 Running, worker-2
      Running, worker-3 Running
  growing and shrinking:
  - nodes: control-1, worker-1
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1
    result: job failed with 530
    rules: tcp 2222-2226 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Scaling
    step: nodeids worker-1
    text: Kubernetes cluster shop is in Scaling state and can not be scaled
    vms: control-1 Running, worker-1 Running, worker-2 Running with the ISO, worker-3
      Running with the ISO, worker-4 Running with the ISO
  - nodes: control-1, worker-1, worker-2, worker-3, worker-4
    result: ok
    rules: tcp 2222-2226 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 4
    state: Running
    step: the end of the job that was begun
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running,
      worker-4 Running
  - nodes: control-1, worker-1, worker-3, worker-4
    result: ok
    rules: tcp 2222-2225 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 3
    state: Running
    step: nodeids worker-2
    vms: control-1 Running, worker-1 Running, worker-3 Running, worker-4 Running
  - nodes: control-1, worker-1, worker-3, worker-4
    result: ok
    rules: tcp 2222-2225 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 3
    state: Running
    step: size 3
    vms: control-1 Running, worker-1 Running, worker-3 Running, worker-4 Running
  - nodes: control-1, worker-1, worker-3
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: size 2
    vms: control-1 Running, worker-1 Running, worker-3 Running
  refusals:
  - nodes: control-1, worker-1, worker-2
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-2
    result: job failed with 530
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: size 0
    text: 'Kubernetes cluster : shop cannot be scaled for size, 0'
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-2
    result: job failed with 530
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: size 10
    text: Maximum cluster size can not exceed 10. Please contact your administrator
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-2
    result: job failed with 530
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: nodeids worker-1, worker-2
    text: Can not remove all nodes from a cluster
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-2
    result: job failed with 530
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: nodeids control-1
    text: Can not remove all control nodes from a cluster
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-2
    result: job failed with 530
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: nodeids worker-1, worker-1
    text: Invalid node ids
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-2
    result: refused with 431
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: nodeids worker-9
    text: Unable to execute API command scalekubernetescluster due to invalid value.
      Invalid parameter nodeids value=ID due to incorrect long value format, or entity
      does not exist or due to incorrect parameter annotation for the field in api
      cmd class.
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-2
    result: job failed with 530
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: scaleKubernetesCluster
    text: Kubernetes cluster shop cannot be scaled, either service offering or cluster
      size or nodeids to be removed or autoscaling must be passed
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-2
    result: job failed with 530
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: autoscaling from 0 to 3
    text: Minsize must be at least than 1
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-2
    result: job failed with 530
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: autoscaling from 3 to 3
    text: Maxsize must be greater than minsize
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-2
    result: job failed with 530
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: autoscaling from 1 to 10
    text: Maximum cluster size can not exceed 10. Please contact your administrator
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-2
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Stopped
    step: stopKubernetesCluster
    vms: control-1 Stopped, worker-1 Stopped, worker-2 Stopped
  - nodes: control-1, worker-1, worker-2
    result: job failed with 530
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Stopped
    step: size 3
    text: 'Kubernetes cluster : shop is in Stopped state'
    vms: control-1 Stopped, worker-1 Stopped, worker-2 Stopped
  - nodes: control-1, worker-1, worker-2
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: startKubernetesCluster
    vms: control-1 Running, worker-1 Running, worker-2 Running
  the autoscaling switch:
  - nodes: control-1, worker-1
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running
  - limits: 2 to 4
    nodes: control-1, worker-1
    result: ok
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: autoscaling from 2 to 4
    vms: control-1 Running, worker-1 Running
  - limits: 1 to 3
    nodes: control-1, worker-1
    result: ok
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: autoscaling from 1 to 3
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1
    result: ok
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: autoscaling off
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1
    result: ok
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: autoscaling off
    vms: control-1 Running, worker-1 Running
  - limits: 1 to 3
    nodes: control-1, worker-1
    result: ok
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: autoscaling from 1 to 3
    vms: control-1 Running, worker-1 Running
  - limits: 1 to 3
    nodes: control-1, worker-1
    result: job failed with 530
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Scaling
    step: autoscaling off; a scan
    text: 'Failed to autoscale Kubernetes cluster: shop : Error from server (NotFound):
      deployments.apps "cluster-autoscaler" not found'
    vms: control-1 Running, worker-1 Running
  - limits: 1 to 3
    nodes: control-1, worker-1
    result: ok
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: startKubernetesCluster
    vms: control-1 Running, worker-1 Running
  three control nodes shrink by size:
  - nodes: control-1, control-2, control-3, worker-1, worker-2, worker-3
    rules: tcp 2222-2227 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 3
    state: Running
    step: at first
    vms: control-1 Running, control-2 Running, control-3 Running, worker-1 Running,
      worker-2 Running, worker-3 Running
  - nodes: control-1, control-2, control-3, worker-1, worker-2
    result: ok
    rules: tcp 2222-2226 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: size 2
    vms: control-1 Running, control-2 Running, control-3 Running, worker-1 Running,
      worker-2 Running
  - nodes: control-1, control-2, control-3 cordoned, worker-1, worker-2
    result: job failed with 530
    rules: tcp 2222-2226 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Alert
    step: nodeids control-3
    text: 'Scaling failed for Kubernetes cluster KubernetesCluster {…}, failed to
      remove Kubernetes node: control-3 running on VM : VM instance {…}'
    vms: control-1 Running, control-2 Running, control-3 Running, worker-1 Running,
      worker-2 Running
