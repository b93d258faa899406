apiVersion: v2
name: cks-autoscaler
description: The stock cluster-autoscaler with a cloud provider for Apache CloudStack's Kubernetes Service
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [cloudstack, cks, cluster-autoscaler, autoscaling]
