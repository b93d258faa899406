package externalgrpc

import (
	"context"

	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/cks-autoscaler/cks-autoscaler/externalgrpc/protos"
)

// health answers the gRPC health check with the backend's readiness. Probes
// use Check alone, so Watch is left unimplemented, as that protocol allows.
type health struct {
	healthpb.UnimplementedHealthServer

	backend Backend
}

func (h health) Check(_ context.Context, req *healthpb.HealthCheckRequest) (*healthpb.HealthCheckResponse, error) {
	if name := req.GetService(); name != "" && name != protos.CloudProvider_ServiceDesc.ServiceName {
		return nil, status.Errorf(codes.NotFound, "unknown service %.64q", name)
	}
	state := healthpb.HealthCheckResponse_NOT_SERVING
	if h.backend.Ready() == nil {
		state = healthpb.HealthCheckResponse_SERVING
	}
	return &healthpb.HealthCheckResponse{Status: state}, nil
}
