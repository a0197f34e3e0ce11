package testenv

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// A Process is a child that writes to a log file.
type Process struct {
	// LogPath holds what it has printed.
	LogPath string

	cmd    *exec.Cmd
	exited chan struct{}
}

// StartProcess starts the command, which does not outlive this process.
func StartProcess(cmd *exec.Cmd, logPath string) (*Process, error) {
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, childAttributes()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{LogPath: logPath, cmd: cmd, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // ExitCode tells.
	}()
	return p, nil
}

// PID returns its process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal signals it, unless it has exited.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Exited is closed once it has exited.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// ExitCode waits for it to exit, and returns -1 if a signal ended it.
func (p *Process) ExitCode() int {
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

// Kill ends it at once.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Stop asks it to end, and kills it if it has not within 40 seconds.
func (p *Process) Stop() {
	p.Signal(syscall.SIGTERM)
	select {
	case <-p.exited:
	case <-time.After(40 * time.Second):
		p.Kill()
	}
}

// Log returns what it has printed.
func (p *Process) Log() string {
	data, _ := os.ReadFile(p.LogPath)
	return string(data)
}
