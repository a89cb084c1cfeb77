package mirror

import (
	"context"
	"fmt"

	"github.com/slipway/slipway/internal/giturl"
)

// maxFetchesPerHost bounds the memory of git's processes. There is no bound over all hosts, which a slow server could use up.
const maxFetchesPerHost = 8

// hostSlots holds a token for each fetch that is running. users also counts the fetches that wait.
type hostSlots struct {
	running chan struct{}
	users   int
}

func (s *Store) acquireHostSlot(ctx context.Context, url string) (release func(), err error) {
	at, _ := giturl.Parse(url) // The fetch reports a URL that is not valid.
	host := at.Endpoint()
	s.mu.Lock()
	slots := s.hosts[host]
	if slots == nil {
		slots = &hostSlots{running: make(chan struct{}, maxFetchesPerHost)}
		s.hosts[host] = slots
	}
	slots.users++
	s.mu.Unlock()

	leave := func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		slots.users--
		if slots.users == 0 {
			delete(s.hosts, host)
		}
	}
	select {
	case slots.running <- struct{}{}:
		return func() {
			<-slots.running
			leave()
		}, nil
	case <-ctx.Done():
		leave()
		return nil, fmt.Errorf("waiting for other fetches from %s: %w", at.Host, context.Cause(ctx))
	}
}
