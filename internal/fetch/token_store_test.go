package fetch

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// issuer takes a second to give the token "1", then "2" and so on, each for an hour.
type issuer struct {
	*testing.T
	store tokenStore
	calls atomic.Int32
	down  atomic.Bool
}

func withIssuer(t *testing.T, test func(*issuer)) {
	synctest.Test(t, func(t *testing.T) {
		i := &issuer{T: t}
		i.store.issue = func(ctx context.Context, _ TokenRequest) (issued, error) {
			number := i.calls.Add(1)
			select {
			case <-ctx.Done():
				return issued{}, ctx.Err()
			case <-time.After(time.Second):
			}
			if i.down.Load() {
				return issued{}, transient{errors.New("down")}
			}
			return issued{Token{Password: fmt.Sprint(number)}, time.Hour}, nil
		}
		test(i)
	})
}

// want checks the password, or the error, that each of n simultaneous requests gets.
func (i *issuer) want(n int, req TokenRequest, want string) {
	i.Helper()
	var requests sync.WaitGroup
	for range n {
		requests.Go(func() {
			token, err := i.store.get(i.Context(), req)
			if err != nil {
				token.Password = err.Error()
			}
			if token.Password != want {
				i.Errorf("got %q, want %q", token.Password, want)
			}
		})
	}
	requests.Wait()
}

func TestATokenIsSharedUntilAQuarterOfItsLifeIsLeft(t *testing.T) {
	withIssuer(t, func(i *issuer) {
		i.want(50, TokenRequest{}, "1")
		time.Sleep(44 * time.Minute)
		i.want(1, TokenRequest{}, "1")
		time.Sleep(2 * time.Minute)
		go i.want(1, TokenRequest{}, "2")
		synctest.Wait()
		i.want(50, TokenRequest{}, "1") // They need not wait for the renewal.
		time.Sleep(2 * time.Second)
		i.want(1, TokenRequest{}, "2")
	})
}

func TestTokensAreKeptApart(t *testing.T) {
	withIssuer(t, func(i *issuer) {
		for n, req := range []TokenRequest{{}, {Project: "a"}, {Account: "a"}, {Credential: Credential{GitHubApp: GitHubApp{PrivateKey: "a"}}}} {
			i.want(1, req, fmt.Sprint(n+1))
		}
		time.Sleep(2 * time.Hour)
		i.want(1, TokenRequest{Account: "b"}, "5")
		if len(i.store.entries) != 1 {
			i.Errorf("%d entries are kept", len(i.store.entries))
		}
	})
}

func TestManyRefusalsCauseOneRenewal(t *testing.T) {
	withIssuer(t, func(i *issuer) {
		i.want(1, TokenRequest{}, "1")
		i.want(50, TokenRequest{Refused: "1"}, "2")
		i.want(1, TokenRequest{Refused: "2"}, "2")
		time.Sleep(replacementTrust)
		i.want(1, TokenRequest{Refused: "1"}, "2")
		i.want(1, TokenRequest{Refused: "2"}, "3")
	})
}

func TestAValidTokenOutlastsAnOutage(t *testing.T) {
	withIssuer(t, func(i *issuer) {
		i.want(1, TokenRequest{}, "1")
		i.down.Store(true)
		time.Sleep(50 * time.Minute)
		if token, err := i.store.get(i.Context(), TokenRequest{}); err != nil || token.Password != "1" || token.Warning == "" {
			i.Errorf("got %+v, %v", token, err)
		}
		i.want(1, TokenRequest{Refused: "1"}, "down")
		time.Sleep(10 * time.Minute)
		i.want(50, TokenRequest{}, "down")
		i.down.Store(false)
		time.Sleep(outageMemory)
		i.want(1, TokenRequest{}, "4")
	})
}

func TestACancelledRequestFailsNoOther(t *testing.T) {
	withIssuer(t, func(i *issuer) {
		ctx, cancel := context.WithTimeout(i.Context(), time.Millisecond)
		defer cancel()
		go func() {
			if _, err := i.store.get(ctx, TokenRequest{}); !errors.Is(err, context.DeadlineExceeded) {
				i.Errorf("the cancelled request got %v", err)
			}
		}()
		synctest.Wait()
		i.want(5, TokenRequest{}, "2")
	})
}

func TestAHelpersJWTMayShortenItsLifetime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		expiringIn := func(left time.Duration) string {
			claims := jwt.RegisteredClaims{ExpiresAt: jwt.NewNumericDate(time.Now().Add(left))}
			signed, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte("key")) // Any bytes are a key.
			return signed
		}
		for secret, want := range map[string]time.Duration{
			"opaque": helperLifetime, "a.b.c": helperLifetime, expiringIn(time.Hour): helperLifetime, expiringIn(time.Minute): time.Minute,
		} {
			if got := assumedLifetime(secret); got != want {
				t.Errorf("%s lasts %s, want %s", secret, got, want)
			}
		}
	})
}
