package testenv

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"
)

// RestartAPIServer stops the API server, calls meanwhile, and starts it again.
func (c *Cluster) RestartAPIServer(ctx context.Context, meanwhile func()) error {
	server := c.plane.APIServer
	return c.restart(ctx, "kube-apiserver", server.HostPort(), server, meanwhile, func(log io.Writer) { server.Out, server.Err = log, log })
}

// RestartEtcd does the same to etcd.
func (c *Cluster) RestartEtcd(ctx context.Context, meanwhile func()) error {
	etcd := c.plane.Etcd
	return c.restart(ctx, "etcd", etcd.URL.Host, etcd, meanwhile, func(log io.Writer) { etcd.Out, etcd.Err = log, log })
}

type service interface {
	Start() error
	Stop() error
}

func (c *Cluster) restart(ctx context.Context, name, address string, s service, meanwhile func(), logTo func(io.Writer)) error {
	_ = s.Stop() // It fails only to say that it had to kill the process, and then does not wait for it.
	err := Await(ctx, time.Minute, func() error {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return err
		}
		return listener.Close()
	})
	if err != nil {
		return fmt.Errorf("stopping %s: %w", name, err)
	}
	meanwhile()
	log, err := os.OpenFile(filepath.Join(c.dir, name+".log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	logTo(log)
	return s.Start()
}
