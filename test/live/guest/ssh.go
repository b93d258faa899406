package guest

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// sshConfig lets in user cloud with one key. Some builds of the management
// server offer only algorithms that are no longer on by default.
func sshConfig(authorized ssh.PublicKey) (*ssh.ServerConfig, error) {
	usual, old := ssh.SupportedAlgorithms(), ssh.InsecureAlgorithms()
	config := &ssh.ServerConfig{
		Config: ssh.Config{
			// CKS connects afresh for each command, and a larger group costs it half a second each time.
			KeyExchanges: []string{ssh.KeyExchangeCurve25519, ssh.KeyExchangeECDHP256, ssh.InsecureKeyExchangeDH1SHA1},
			MACs:         slices.Concat(usual.MACs, old.MACs),
		},
		PublicKeyAuthAlgorithms: slices.Concat(usual.PublicKeyAuths, old.PublicKeyAuths),
		PublicKeyCallback: func(conn ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			if conn.User() != "cloud" || !bytes.Equal(key.Marshal(), authorized.Marshal()) {
				return nil, errors.New("not the management server")
			}
			return nil, nil
		},
	}
	hostKey, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	signer, err := ssh.NewSignerFromKey(hostKey)
	if err == nil {
		config.AddHostKey(signer)
	}
	return config, err
}

func (g *Guests) serveSSH(ctx context.Context, listener net.Listener, config *ssh.ServerConfig) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go g.serveConnection(ctx, conn, config)
	}
}

func (g *Guests) serveConnection(ctx context.Context, conn net.Conn, config *ssh.ServerConfig) {
	defer conn.Close()
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		// CKS first connects only to see that the port is open.
		if !errors.Is(err, io.EOF) {
			g.opts.Log.Warn("ssh", "error", err)
		}
		return
	}
	go ssh.DiscardRequests(requests)
	for offered := range channels {
		if channel, requests, err := offered.Accept(); err == nil {
			go g.serveSession(ctx, channel, requests)
		}
	}
}

func (g *Guests) serveSession(ctx context.Context, channel ssh.Channel, requests <-chan *ssh.Request) {
	defer channel.Close()
	for request := range requests {
		var exec struct{ Line string }
		understood := request.Type == "exec" && ssh.Unmarshal(request.Payload, &exec) == nil
		if request.Reply(understood, nil) == nil && understood {
			status := struct{ Code uint32 }{uint32(g.run(ctx, exec.Line, channel))}
			// CKS may have given up on the command.
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(status))
			return
		}
	}
}

var drainedNode = regexp.MustCompile(`kubectl drain (\S+)`)

func (g *Guests) run(ctx context.Context, line string, channel ssh.Channel) int {
	if match := drainedNode.FindStringSubmatch(line); match != nil {
		// A Node that is missing fails the real drain too.
		_ = g.rig.RecordDrain(ctx, match[1])
	}
	var complaints strings.Builder
	cmd := g.shell.command(ctx, line)
	cmd.Stdout, cmd.Stderr = channel, io.MultiWriter(channel.Stderr(), &complaints)
	// With the channel as Stdin, Run would wait for CKS to close it.
	stdin, err := cmd.StdinPipe()
	if err == nil {
		go func() {
			_, _ = io.Copy(stdin, channel)
			_ = stdin.Close()
		}()
		err = cmd.Run()
	}
	// The arguments of the script that writes the Secret are the keys.
	shown, _, _ := strings.Cut(line, " -u ")
	g.opts.Log.Info("ssh", "command", shown, "error", err, "stderr", complaints.String())
	return cmd.ProcessState.ExitCode()
}
