# A Node whose inspection reads DaemonSets and budgets too.
apiVersion: v1
kind: Node
metadata: {name: worker}
---
apiVersion: v1
kind: Pod
metadata:
  name: daemon
  ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: daemon, uid: a, controller: true}]
spec: {nodeName: worker, containers: [{name: main, image: localhost/never-pulled}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: replica
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: replica, uid: b, controller: true}]
spec: {nodeName: worker, containers: [{name: main, image: localhost/never-pulled}]}
