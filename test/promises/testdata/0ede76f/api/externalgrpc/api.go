package externalgrpc

import codes "google.golang.org/grpc/codes"
import context "context"
import net "net"
import provider "github.com/cks-autoscaler/cks-autoscaler/provider"
import slog "log/slog"
import time "time"

type Backend interface {
	Decrease(ctx context.Context, groupID string, delta int) error
	Delete(ctx context.Context, groupID string, nodes []provider.NodeRef) error
	Group() (provider.Group, bool)
	GroupFor(node provider.NodeRef) (provider.Group, bool)
	Increase(ctx context.Context, groupID string, delta int) error
	Instances(groupID string) ([]provider.Instance, error)
	Ready() error
	Refresh() error
	Template(groupID string) (provider.Template, error)
}

func Listen(backend Backend, opts Options) (*Server, error) { panic(0) }

type Options struct {
	Address      string
	CertFile     string
	KeyFile      string
	ClientCAFile string
	Log          *slog.Logger
	Observe      func(method string, code codes.Code, took time.Duration)
	_            [0]func()
}
type Server struct {
}

func (*Server) Addr() net.Addr                  { panic(0) }
func (*Server) Serve(ctx context.Context) error { panic(0) }
