release: 4.22.1.0
sequences:
  a Node is cordoned:
  - nodes: control-1, worker-1, worker-2
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1 cordoned, worker-2, worker-3
    result: ok
    rules: tcp 2222-2225 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 3
    state: Running
    step: size 3
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  a drain fails halfway:
  - nodes: control-1, worker-1, worker-2, worker-3, worker-4
    rules: tcp 2222-2226 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 4
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running,
      worker-4 Running
  - nodes: control-1, worker-1, worker-2, worker-3 cordoned
    result: job failed with 530
    rules: tcp 2222-2226 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 4
    state: Alert
    step: nodeids worker-2, worker-3, worker-4
    text: 'Scaling failed for Kubernetes cluster KubernetesCluster {…}, failed to
      remove Kubernetes node: worker-3 running on VM : VM instance {…}'
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  - nodes: control-1, worker-1, worker-2, worker-3 cordoned
    result: ok
    rules: tcp 2222-2226 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 4
    state: Alert
    step: startKubernetesCluster; a scan
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  - nodes: control-1, worker-1, worker-2, worker-3 cordoned
    result: job failed with 530
    rules: tcp 2222-2226 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 4
    state: Alert
    step: size 5
    text: Kubernetes cluster shop is in Alert state and can not be scaled
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  a growth by less than the surplus:
  - nodes: control-1, worker-1
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1
    result: job failed with 530
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Alert
    step: size 4
    text: 'Scaling failed for Kubernetes cluster : shop, unable to provision node
      VM in the cluster'
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  - nodes: control-1, worker-1, worker-2, worker-3
    result: ok
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: startKubernetesCluster
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  - nodes: control-1, worker-1, worker-2, worker-3
    result: ok
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: startKubernetesCluster
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  - nodes: control-1, worker-1, worker-2, worker-3, worker-4
    result: job failed with 530
    rules: tcp 2222-2226 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Alert
    step: size 2
    text: 'Scaling unsuccessful for Kubernetes cluster : shop as it does not have
      desired number of nodes in ready state'
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running,
      worker-4 Running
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
  - nodes: control-1, worker-1, worker-2, worker-3, worker-4
    result: ok
    rules: tcp 1-65535 from 192.0.2.0/24, tcp 6443-6443 from 0.0.0.0/0
    size: 4
    state: Running
    step: delete the rule for 2222 from 0.0.0.0/0
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running,
      worker-4 Running
  - nodes: control-1, worker-1, worker-2, worker-3, worker-4
    result: ok
    rules: tcp 1-65535 from 192.0.2.0/24
    size: 4
    state: Running
    step: delete the rule for 6443 from 0.0.0.0/0
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running,
      worker-4 Running
  - nodes: control-1, worker-1, worker-2, worker-3, worker-4
    result: ok
    rules: tcp 1-65535 from 0.0.0.0/0, tcp 1-65535 from 192.0.2.0/24
    size: 4
    state: Running
    step: a rule for tcp 1-65535 from 0.0.0.0/0
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running,
      worker-4 Running
  - nodes: control-1, worker-1, worker-2, worker-3, worker-4
    result: job failed with 530
    rules: tcp 1-65535 from 0.0.0.0/0, tcp 1-65535 from 192.0.2.0/24
    size: 4
    state: Alert
    step: size 5
    text: 'Scaling failed for Kubernetes cluster : shop, unable to update network
      rules'
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running,
      worker-4 Running, worker-5 Running
  a rule covers the next SSH port:
  - nodes: control-1, worker-1, worker-2
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-2
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0, udp 2222-2230
      from 0.0.0.0/0
    size: 2
    state: Running
    step: a rule for udp 2222-2230 from 0.0.0.0/0
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-2
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 2226-2230 from 0.0.0.0/0, tcp 6443-6443
      from 0.0.0.0/0, udp 2222-2230 from 0.0.0.0/0
    size: 2
    state: Running
    step: a rule for tcp 2226-2230 from 0.0.0.0/0
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-2, worker-3
    result: ok
    rules: tcp 2222-2225 from 0.0.0.0/0, tcp 2226-2230 from 0.0.0.0/0, tcp 6443-6443
      from 0.0.0.0/0, udp 2222-2230 from 0.0.0.0/0
    size: 3
    state: Running
    step: size 3
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  - nodes: control-1, worker-1, worker-2, worker-3
    result: job failed with 530
    rules: tcp 2226-2230 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0, udp 2222-2230
      from 0.0.0.0/0
    size: 3
    state: Alert
    step: size 4
    text: 'Scaling failed for Kubernetes cluster : shop, unable to update network
      rules'
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running,
      worker-4 Running
  a stray has no Node to drain:
  - nodes: control-1, worker-1
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1
    result: job failed with 530
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Alert
    step: size 3
    text: 'Scaling failed for Kubernetes cluster : shop, unable to provision node
      VM in the cluster'
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1
    result: ok
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: startKubernetesCluster
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1
    result: ok
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: startKubernetesCluster
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1
    result: job failed with 530
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: nodeids worker-2
    text: Can not remove all nodes from a cluster
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-3
    result: ok
    rules: tcp 2222-2225 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: size 2
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  - nodes: control-1, worker-1, worker-3
    result: job failed with 530
    rules: tcp 2222-2225 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Alert
    step: nodeids worker-2; a scan
    text: 'Scaling failed for Kubernetes cluster KubernetesCluster {…}, failed to
      remove Kubernetes node: worker-2 running on VM : VM instance {…}'
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  a tagged limit has room for one VM:
  - nodes: control-1, worker-1
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1
    result: job failed with 530
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Alert
    step: size 4; a scan
    text: 'Scaling failed for Kubernetes cluster : shop, unable to provision node
      VM in the cluster'
    vms: control-1 Running, worker-1 Running, worker-2 Running
  a worker has a backup:
  - nodes: control-1, worker-1, worker-2
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1
    result: job failed with 530
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Scaling
    step: nodeids worker-2
    text: Failed to destroy vm with specified vmId
    vms: control-1 Running, worker-1 Running, worker-2 Stopped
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
  a worker is stopped:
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
    step: rebootVirtualMachine worker-1; a scan
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-2
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Alert
    step: stopVirtualMachine worker-2; a scan
    vms: control-1 Running, worker-1 Running, worker-2 Stopped
  - nodes: control-1, worker-1, worker-2
    result: job failed with 530
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Alert
    step: nodeids worker-2
    text: Kubernetes cluster shop is in Alert state and can not be scaled
    vms: control-1 Running, worker-1 Running, worker-2 Stopped
  - nodes: control-1, worker-1, worker-2
    result: job failed with 530
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Alert
    step: destroyVirtualMachine worker-2
    text: 'Instance is a part of a Kubernetes cluster: shop. Use Instance delete option
      from Kubernetes cluster details or scale API for Kubernetes clusters with ''nodeids''
      to destroy the instance.'
    vms: control-1 Running, worker-1 Running, worker-2 Stopped
  - nodes: control-1, worker-1, worker-2
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: startVirtualMachine worker-2; a scan
    vms: control-1 Running, worker-1 Running, worker-2 Running
  a worker never joins:
  - nodes: control-1, worker-1, worker-2
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-2
    result: job failed with 530
    rules: tcp 2222-2225 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Alert
    step: size 3; a scan
    text: 'Scaling unsuccessful for Kubernetes cluster : shop as it does not have
      desired number of nodes in ready state'
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  - nodes: control-1, worker-1, worker-2
    result: job failed with 530
    rules: tcp 2222-2225 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Alert
    step: size 4
    text: Kubernetes cluster shop is in Alert state and can not be scaled
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  - nodes: control-1, worker-1, worker-2
    result: ok
    rules: tcp 2222-2225 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: startKubernetesCluster
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  - nodes: control-1, worker-1, worker-2
    result: ok
    rules: tcp 2222-2225 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: startKubernetesCluster
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  - nodes: control-1, worker-1, worker-2
    result: ok
    rules: tcp 2222-2225 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: size 2
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  - nodes: control-1, worker-1, worker-2, worker-4
    result: ok
    rules: tcp 2222-2226 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 3
    state: Running
    step: size 3
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running,
      worker-4 Running
  - nodes: control-1, worker-1, worker-2
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: size 2; a scan
    vms: control-1 Running, worker-1 Running, worker-2 Running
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
  no host fits the default offering:
  - nodes: control-1, worker-1
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1
    result: job failed with 530
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: size 2
    text: 'Scaling failed for Kubernetes cluster : shop in zone : NAME, insufficient
      capacity'
    vms: control-1 Running, worker-1 Running
  no host fits the worker offering:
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
    state: Alert
    step: size 3; a scan
    text: 'Scaling failed for Kubernetes cluster : shop, unable to provision node
      VM in the cluster'
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Stopped
  - nodes: control-1, worker-1, worker-2
    result: job failed with 530
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Alert
    step: startKubernetesCluster
    text: Unable to orchestrate the start of VM instance {…}.
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Stopped
  - nodes: control-1, worker-1, worker-2
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: removeNodesFromKubernetesCluster worker-3; a scan
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Stopped outside
      the cluster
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
  rules without ports:
  - nodes: control-1, worker-1
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1
    result: ok
    rules: tcp 0-0 from 192.0.2.0/24, tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443
      from 0.0.0.0/0
    size: 1
    state: Running
    step: a rule for tcp 0-0 from 192.0.2.0/24
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1
    result: ok
    rules: tcp 0-0 from 192.0.2.0/24, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: delete the rule for 2222 from 0.0.0.0/0
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1
    result: ok
    rules: tcp 0-0 from 192.0.2.0/24, tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443
      from 0.0.0.0/0
    size: 1
    state: Running
    step: a rule for tcp 2222-2223 from 0.0.0.0/0
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1
    result: job failed with 530
    rules: tcp 0-0 from 192.0.2.0/24, tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443
      from 0.0.0.0/0
    size: 1
    state: Scaling
    step: size 2
    text: Command failed due to Internal Server Error
    vms: control-1 Running, worker-1 Running, worker-2 Running
  size is lowered with a spare VM:
  - nodes: control-1, worker-1, worker-2, worker-3, worker-4
    rules: tcp 2222-2226 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 4
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running,
      worker-4 Running
  - nodes: control-1, worker-1, worker-2, worker-3 cordoned
    result: job failed with 530
    rules: tcp 2222-2226 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 4
    state: Alert
    step: nodeids worker-2, worker-3, worker-4
    text: 'Scaling failed for Kubernetes cluster KubernetesCluster {…}, failed to
      remove Kubernetes node: worker-3 running on VM : VM instance {…}'
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  - nodes: control-1, worker-1, worker-2, worker-3 cordoned
    result: ok
    rules: tcp 2222-2226 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 3
    state: Running
    step: removeNodesFromKubernetesCluster spare; a scan
    vms: control-1 Running, spare Stopped outside the cluster, worker-1 Running, worker-2
      Running, worker-3 Running
  - nodes: control-1, worker-1, worker-2, worker-3 cordoned, worker-5
    result: ok
    rules: tcp 2222-2226 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 4
    state: Running
    step: size 4
    vms: control-1 Running, spare Stopped outside the cluster, worker-1 Running, worker-2
      Running, worker-3 Running, worker-5 Running
  starting the cluster starts a stopped worker:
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
    state: Alert
    step: stopVirtualMachine worker-2; a scan
    vms: control-1 Running, worker-1 Running, worker-2 Stopped
  - nodes: control-1, worker-1, worker-2
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: startKubernetesCluster; a scan
    vms: control-1 Running, worker-1 Running, worker-2 Running
  the SSH rule is deleted:
  - nodes: control-1, worker-1
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1
    result: ok
    rules: tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: delete the rule for 2222 from 0.0.0.0/0
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1, worker-2
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: size 2
    vms: control-1 Running, worker-1 Running, worker-2 Running
  the SSH rule is narrowed:
  - nodes: control-1, worker-1
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1
    result: ok
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 2222-2223 from 192.0.2.0/24, tcp 6443-6443
      from 0.0.0.0/0
    size: 1
    state: Running
    step: a rule for tcp 2222-2223 from 192.0.2.0/24
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1
    result: ok
    rules: tcp 2222-2223 from 192.0.2.0/24, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: delete the rule for 2222 from 0.0.0.0/0
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1
    result: refused with 537
    rules: tcp 2222-2223 from 192.0.2.0/24, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: a rule for tcp 2222-2223 from 192.0.2.0/24
    text: The range specified, 2222-2223, conflicts with rule FirewallRule {…} which
      has 2222-2223
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1, worker-2
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: size 2
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-2
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 2222-2224 from 192.0.2.0/24, tcp 6443-6443
      from 0.0.0.0/0
    size: 2
    state: Running
    step: a rule for tcp 2222-2224 from 192.0.2.0/24
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-2, worker-3
    result: ok
    rules: tcp 2222-2224 from 192.0.2.0/24, tcp 2222-2225 from 0.0.0.0/0, tcp 6443-6443
      from 0.0.0.0/0
    size: 3
    state: Running
    step: size 3
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  the account has no room:
  - nodes: control-1, worker-1
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1
    result: job failed with 530
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: size 2; a scan
    text: 'Resource limits prevent scaling the cluster: Maximum amount of resources
      of Type = ''user_vm'', tag = ''null'' for Account Name = NAME in Domain Id =
      N is exceeded: Account Resource Limit = 2, Current Account Resource Amount =
      2, Current Account Resource Reservation = 0, Requested Resource Amount = 1.'
    vms: control-1 Running, worker-1 Running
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
  the cluster is started after a backup:
  - nodes: control-1, worker-1, worker-2
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1
    result: job failed with 530
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Scaling
    step: nodeids worker-2; a scan
    text: Failed to destroy vm with specified vmId
    vms: control-1 Running, worker-1 Running, worker-2 Stopped
  - nodes: control-1, worker-1, worker-2
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: startKubernetesCluster; a scan
    vms: control-1 Running, worker-1 Running, worker-2 Running
  the domain has room for one VM:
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
    step: size 5
    text: 'Resource limits prevent scaling the cluster: Maximum domain resource limits
      of Type ''user_vm'' for Domain Id = ID is exceeded: Domain Resource Limit =
      4, Current Domain Resource Amount = 3, Current Resource Reservation = 0, Requested
      Resource Amount = 3.'
    vms: control-1 Running, worker-1 Running, worker-2 Running
  the domain has room for one volume:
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
    step: listResourceLimits for the domain's volumes
    text: 20, the account's
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-2
    result: job failed with 530
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Alert
    step: size 5
    text: 'Scaling failed for Kubernetes cluster : shop, unable to provision node
      VM in the cluster'
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  - nodes: control-1, worker-1, worker-2
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Alert
    step: attachIso to worker-3
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running with
      the ISO
  - nodes: control-1, worker-1, worker-2, worker-3
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Alert
    step: detachIso from worker-3; a scan
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  - nodes: control-1, worker-1, worker-2, worker-3
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: startKubernetesCluster
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  - nodes: control-1, worker-1, worker-2, worker-3
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: startKubernetesCluster
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  - nodes: control-1, worker-1, worker-2, worker-3
    result: ok
    rules: tcp 2222-2226 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 3
    state: Running
    step: size 3
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running,
      worker-4 Running
  - nodes: control-1, worker-1, worker-2, worker-3, worker-5
    result: ok
    rules: tcp 2222-2227 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 4
    state: Running
    step: size 4
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running,
      worker-4 Running, worker-5 Running
  - nodes: control-1, worker-1, worker-2, worker-3
    result: ok
    rules: tcp 2222-2225 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 3
    state: Running
    step: size 3
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running
  the server is killed during a growth:
  - nodes: control-1, worker-1, worker-2
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-1, worker-2, worker-3, worker-4
    result: job failed with 0
    rules: tcp 2222-2226 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Scaling
    step: the end of the job that was begun
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running with
      the ISO, worker-4 Running with the ISO
  - nodes: control-1, worker-1, worker-2, worker-3, worker-4
    result: job failed with 530
    rules: tcp 2222-2226 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Scaling
    step: size 5
    text: Kubernetes cluster shop is in Scaling state and can not be scaled
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running with
      the ISO, worker-4 Running with the ISO
  - nodes: control-1, worker-1, worker-2, worker-3, worker-4
    result: ok
    rules: tcp 2222-2226 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: startKubernetesCluster
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running with
      the ISO, worker-4 Running with the ISO
  - nodes: control-1, worker-1, worker-2, worker-3, worker-4
    result: ok
    rules: tcp 2222-2228 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 4
    state: Running
    step: size 4
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running with
      the ISO, worker-4 Running with the ISO, worker-5 Running, worker-6 Running
  - nodes: control-1, worker-1, worker-2, worker-3, worker-4, worker-7
    result: ok
    rules: tcp 2222-2229 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 5
    state: Running
    step: size 5
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running with
      the ISO, worker-4 Running with the ISO, worker-5 Running, worker-6 Running,
      worker-7 Running
  - nodes: control-1, worker-1, worker-2, worker-3, worker-4
    result: ok
    rules: tcp 2222-2226 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 4
    state: Running
    step: size 4
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running with
      the ISO, worker-4 Running with the ISO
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
  - nodes: control-1, control-2, worker-1, worker-2
    result: ok
    rules: tcp 2222-2225 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: nodeids control-3
    vms: control-1 Running, control-2 Running, worker-1 Running, worker-2 Running
  workers have an offering of their own:
  - nodes: control-1, worker-1
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1, worker-2
    result: ok
    rules: tcp 2222-2224 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 2
    state: Running
    step: size 2
    vms: control-1 Running, worker-1 Running, worker-2 Running
  - nodes: control-1, worker-2
    result: ok
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: nodeids worker-1
    vms: control-1 Running, worker-2 Running
  - nodes: control-1, worker-2
    result: job failed with 530
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: size 2, naming no offering; a scan
    text: 'Scaling Kubernetes cluster : shop failed, unable to scale cluster VM :
      worker-2 due to While the VM is running, only scalling up it is supported. New
      service offering {…} should have at least one value (ram, speed or cpu) greater
      than the current values {…}.'
    vms: control-1 Running, worker-2 Running
  workers larger than the default offering spend the totals:
  - nodes: control-1, worker-1
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 1
    state: Running
    step: at first
    vms: control-1 Running, worker-1 Running
  - nodes: control-1, worker-1, worker-2, worker-3, worker-4
    result: ok
    rules: tcp 2222-2226 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 4
    state: Running
    step: size 4
    vms: control-1 Running, worker-1 Running, worker-2 Running, worker-3 Running,
      worker-4 Running
  - nodes: control-1, worker-1
    result: job failed with 530
    rules: tcp 2222-2223 from 0.0.0.0/0, tcp 6443-6443 from 0.0.0.0/0
    size: 4
    state: Scaling
    step: nodeids worker-2, worker-3, worker-4
    text: 'Unable to update on DB, due to: Data truncation: Out of range value for
      column ''cores'' at row 1'
    vms: control-1 Running, worker-1 Running
