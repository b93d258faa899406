package externalgrpc

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/cks-autoscaler/cks-autoscaler/externalgrpc/protos"
)

const (
	maxRequestBytes    = 4 << 20
	maxHeaderBytes     = 64 << 10
	maxConcurrentCalls = 256 // on one connection; the client queues the rest
	// callTimeout is how long cluster-autoscaler waits for an answer by default.
	// Neither a handshake nor a stop has reason to wait longer.
	callTimeout = 5 * time.Second
)

// Options configure a Server.
type Options struct {
	// Address is the host:port to listen on. Without TLS it must be loopback.
	Address string
	// CertFile, KeyFile and ClientCAFile are PEM files for mutual TLS: give all
	// three or none. New connections follow changes to them.
	CertFile, KeyFile, ClientCAFile string
	// Log may be nil.
	Log *slog.Logger
	// Observe, if set, is told of each call that reached a handler. The method
	// is a bare name, such as "Refresh".
	Observe func(method string, code codes.Code, took time.Duration)
}

// Server serves the externalgrpc protocol and the gRPC health check.
type Server struct {
	listener net.Listener
	grpc     *grpc.Server
	tls      *mutualTLS // nil for plaintext
	log      *slog.Logger
}

// Listen checks the options and binds the address. Calls are answered once
// Serve runs, and only Serve releases the address.
func Listen(backend Backend, opts Options) (*Server, error) {
	s := &Server{log: opts.Log}
	if s.log == nil {
		s.log = slog.New(slog.DiscardHandler)
	}
	if _, _, err := net.SplitHostPort(opts.Address); err != nil {
		return nil, fmt.Errorf("gRPC address %q is not host:port, such as 127.0.0.1:8086: %w", opts.Address, err)
	}
	// The name is resolved once, so that the address checked is the one bound.
	address, err := net.ResolveTCPAddr("tcp", opts.Address)
	if err != nil {
		return nil, fmt.Errorf("gRPC address %q: %w", opts.Address, err)
	}

	serverOptions := []grpc.ServerOption{
		grpc.MaxRecvMsgSize(maxRequestBytes),
		grpc.MaxHeaderListSize(maxHeaderBytes),
		grpc.MaxConcurrentStreams(maxConcurrentCalls),
		grpc.ConnectionTimeout(callTimeout),
		grpc.UnaryInterceptor(interceptor{log: s.log, observe: opts.Observe}.intercept),
	}
	files := tlsFiles{cert: opts.CertFile, key: opts.KeyFile, clientCA: opts.ClientCAFile}
	if files != (tlsFiles{}) {
		if s.tls, err = newMutualTLS(files, s.log); err != nil {
			return nil, err
		}
		serverOptions = append(serverOptions, grpc.Creds(s.tls.credentials()))
	} else if !address.IP.IsLoopback() {
		return nil, fmt.Errorf("refusing plaintext gRPC on %q, where anyone who can connect could delete workers: "+
			"listen on loopback, or give %s", opts.Address, tlsFlags)
	}

	if s.listener, err = net.ListenTCP("tcp", address); err != nil {
		return nil, fmt.Errorf("gRPC: %w", err)
	}
	s.grpc = grpc.NewServer(serverOptions...)
	protos.RegisterCloudProviderServer(s.grpc, &service{backend: backend, log: s.log})
	healthpb.RegisterHealthServer(s.grpc, health{backend: backend})
	return s, nil
}

// Addr is the address that was bound.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// Serve answers calls until ctx ends, gives those in flight five seconds to
// finish, and returns nil. It returns an error if the listener fails.
func (s *Server) Serve(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if s.tls != nil {
		go s.tls.watch(ctx)
	}
	served := make(chan error, 1)
	go func() { served <- s.grpc.Serve(s.listener) }()

	select {
	case err := <-served:
		s.grpc.Stop()
		return fmt.Errorf("serving gRPC on %s: %w", s.Addr(), err)
	case <-ctx.Done():
	}

	// Both kinds of stop can block on a handler that hangs, so neither is awaited.
	go s.grpc.GracefulStop()
	select {
	case err := <-served:
		if err != nil && !errors.Is(err, grpc.ErrServerStopped) {
			return fmt.Errorf("stopping gRPC on %s: %w", s.Addr(), err)
		}
	case <-time.After(callTimeout):
		s.log.Warn("cutting off gRPC calls that did not finish", "waited", callTimeout)
		go s.grpc.Stop()
	}
	return nil
}
