package storetest

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// Postgres is a real server, with its data in a temporary folder.
type Postgres struct {
	Password string

	bin, dir, port string
	owner          *syscall.Credential // nil unless the tests run as root, which it refuses to
	stop           func()
}

// StartPostgres starts a server that ends with the test, for one that stops it or runs nodes as processes.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	p, err := newPostgres()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.remove)
	return p
}

// NewAddress returns the address of an empty schema.
func (p *Postgres) NewAddress(t testing.TB) string {
	t.Helper()
	schema := "test_" + strings.ToLower(rand.Text())
	if err := p.exec(`CREATE SCHEMA ` + schema); err != nil {
		t.Fatal(err)
	}
	return p.address() + "&search_path=" + schema
}

// Stop ends the server as a crash would, and returns once it has gone.
func (p *Postgres) Stop() { p.stop() }

// Start starts it again, with the same port and data, and returns once it answers.
func (p *Postgres) Start(t testing.TB) {
	t.Helper()
	if err := p.start(); err != nil {
		t.Fatal(err)
	}
}

func newPostgres() (*Postgres, error) {
	p := &Postgres{Password: rand.Text(), stop: func() {}}
	for _, step := range []func() error{p.findPrograms, p.makeFolder, p.initialise, p.choosePort, p.start} {
		if err := step(); err != nil {
			p.remove()
			return nil, fmt.Errorf("start PostgreSQL: %w", err)
		}
	}
	return p, nil
}

// findPrograms also looks where Debian keeps them, which is off PATH.
func (p *Postgres) findPrograms() error {
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is valid
	initdb, err := exec.LookPath(append(debian, "initdb")[0])
	p.bin = filepath.Dir(initdb)
	return err
}

func (p *Postgres) makeFolder() (err error) {
	if p.dir, err = os.MkdirTemp("", "charter-postgres-"); err != nil || os.Getuid() != 0 {
		return err
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return err
	}
	uid, errUID := strconv.Atoi(nobody.Uid)
	gid, errGID := strconv.Atoi(nobody.Gid)
	p.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return errors.Join(errUID, errGID, os.Chown(p.dir, uid, gid))
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.SysProcAttr = p.dir, &syscall.SysProcAttr{Credential: p.owner}
	return cmd
}

func (p *Postgres) initialise() error {
	if err := os.WriteFile(filepath.Join(p.dir, "password"), []byte(p.Password), 0o644); err != nil {
		return err
	}
	initdb := p.command(filepath.Join(p.bin, "initdb"), "--pgdata=data", "--no-sync", "--encoding=UTF8", "--locale=C",
		"--username=charter", "--pwfile=password", "--auth=scram-sha-256")
	if output, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}

func (p *Postgres) choosePort() error {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	p.port = strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
	return free.Close()
}

// untilInputEnds runs a program for as long as the test holds its pipe, so a test that is killed leaves no server.
const untilInputEnds = `"$@" & read -r line; kill -QUIT $!; wait`

func (p *Postgres) start() error {
	var log bytes.Buffer
	server := p.command("sh", "-c", untilInputEnds, "sh", filepath.Join(p.bin, "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", p.port,
		"--unix_socket_directories=", "--fsync=off", "--max_connections=300", "--shared_buffers=32MB")
	server.Stderr = &log
	input, err := server.StdinPipe()
	if err != nil {
		return err
	} else if err := server.Start(); err != nil {
		return err
	}
	p.stop = func() {
		input.Close()
		_ = server.Wait() // it may have been stopped before
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err := p.exec(`SELECT 1`); err == nil {
			return nil
		} else if time.Now().After(deadline) {
			p.stop()
			return fmt.Errorf("%w\n%s", err, &log)
		}
	}
}

func (p *Postgres) address() string {
	return "postgres://charter:" + p.Password + "@127.0.0.1:" + p.port + "/postgres?sslmode=disable"
}

func (p *Postgres) exec(statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, p.address())
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

func (p *Postgres) remove() {
	p.stop()
	os.RemoveAll(p.dir)
}
