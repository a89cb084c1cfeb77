package server

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"
)

// socketMode opens a socket to the repo-server, which may run as another user. Only this pod has the volume.
const socketMode = 0o666

func listen(id Identity) (net.Listener, error) {
	socket, err := id.Socket()
	if err != nil {
		return nil, err
	}
	if conn, err := net.Dial("unix", socket); err == nil {
		conn.Close()
		return nil, fmt.Errorf("%s: another server is listening there; give this one another --name", socket)
	}
	if info, err := os.Lstat(socket); err == nil && info.Mode()&(fs.ModeSocket|fs.ModeSymlink) != 0 {
		_ = os.Remove(socket) // It was left by a crash. Listen reports it if it stays.
	}
	listener, err := net.Listen("unix", socket)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: its directory does not exist; mount the repo-server's plugins volume there, or set ARGOCD_PLUGINSOCKFILEPATH", socket)
	} else if err != nil {
		return nil, err
	}
	if err := os.Chmod(socket, socketMode); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}

// linkAliases gives a socket more names, until remove is called. Argo CD follows a link
// when an app names the plugin, and skips it in discovery.
func (s *service) linkAliases(socket string, aliases []string) (remove func()) {
	dir, target := filepath.Split(socket)
	isOurs := func(link string) bool {
		found, _ := os.Readlink(link)
		return found == target
	}
	var links []string
	for _, alias := range aliases {
		link := filepath.Join(dir, alias+".sock")
		links = append(links, link)
		// A crash may have left the link, and another sidecar may have the name.
		if err := os.Symlink(target, link); err != nil && !isOurs(link) {
			s.log.WithError(err).Warn("cannot answer to the name " + alias)
		}
	}
	return func() {
		for _, link := range links {
			if isOurs(link) {
				_ = os.Remove(link) // A link that stays leads to no socket.
			}
		}
	}
}

const guardPeriod = 100 * time.Millisecond

// guardSockets restores the modes of the sockets and their directory, until stop is
// called. Where the kernel allows no mount namespace, a build can change them.
func (s *service) guardSockets(sockets []string) (stop func()) {
	names := append([]string{filepath.Dir(sockets[0])}, sockets...)
	modes := map[string]fs.FileMode{}
	for _, name := range names {
		if info, err := os.Stat(name); err == nil {
			modes[name] = info.Mode()
		}
	}
	done := make(chan struct{})
	go func() {
		for ticks := time.Tick(guardPeriod); ; {
			select {
			case <-done:
				return
			case <-ticks:
			}
			for _, name := range names {
				s.restoreMode(name, modes[name])
			}
		}
	}()
	return func() { close(done) }
}

// restoreMode gives back the permissions that a file has lost.
func (s *service) restoreMode(name string, mode fs.FileMode) {
	info, err := os.Stat(name)
	if err != nil || mode.Perm()&^info.Mode().Perm() == 0 {
		return
	}
	if os.Chmod(name, mode) == nil {
		s.log.WithField("path", name).Warn("restored a mode that was changed")
	}
}
