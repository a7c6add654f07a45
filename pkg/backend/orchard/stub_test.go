package orchard

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
)

// stub is a controller for faults that take minutes, which synctest's clock skips.
type stub struct {
	vms      func() []vm
	events   func(name string) []event
	requests atomic.Int32

	mu     sync.Mutex
	claims []event
}

func (s *stub) backend() Backend {
	return Backend{&client{login: login{url: url.URL{Scheme: "http", Host: "stub"}}, http: &http.Client{Transport: s}}, new(sync.Map)}
}

// RoundTrip fails every DELETE, and lets a watch fall silent after its first message.
func (s *stub) RoundTrip(r *http.Request) (*http.Response, error) {
	s.requests.Add(1)
	s.mu.Lock()
	defer s.mu.Unlock()
	w := httptest.NewRecorder()
	name, isEvents := strings.CutSuffix(strings.TrimPrefix(r.URL.Path, "/v1/vms/"), "/events")
	named, answer := only(s.vms(), func(v vm) bool { return string(v.Name) == name }), json.NewEncoder(w)
	var err error
	switch {
	case r.Method == http.MethodDelete:
		w.WriteHeader(http.StatusInternalServerError)
	case r.Method == http.MethodPost:
		var sent []event
		err = json.NewDecoder(r.Body).Decode(&sent)
		s.claims = append(s.claims, only(sent, func(e event) bool { return e.Kind == claimEvent })...)
	case isEvents:
		err = answer.Encode(append(s.events(name), s.claims...))
	case r.URL.Query().Has("watch"):
		body, feed := io.Pipe()
		go func() {
			_ = json.NewEncoder(feed).Encode(map[string]vm{"object": named[0]})
			<-r.Context().Done()
			feed.Close()
		}()
		return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
	case len(named) > 0:
		err = answer.Encode(named[0])
	case r.URL.Path == "/v1/vms":
		err = answer.Encode(s.vms())
	default:
		err = answer.Encode([]worker{})
	}
	return w.Result(), err
}

func leasedVM(name string, created time.Time, worker string, status vmStatus) vm {
	return vm{
		vmSpec: vmSpec{Name: api.Name(name), Resources: marksFor(specOf(name))}, UID: name, Created: created, Worker: worker, Status: status,
	}
}

func specOf(name string) backend.Spec {
	return backend.Spec{Name: api.Name(name), ID: backend.ID(name), TTL: 90 * time.Second}
}

func justUsed(name string) []event { return []event{{useEvent, time.Now().Unix(), name}} }

func TestReapingEndsWhenEveryDeletionFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		s := &stub{
			vms:    func() []vm { return []vm{leasedVM("a", began.Add(-time.Hour), "one", statusRunning)} },
			events: func(string) []event { return nil },
		}
		require.ErrorContains(t, s.backend().Reap(t.Context()), "500")
		assert.Less(t, time.Since(began), 2*restartPatience)
	})
}

func TestAWaiterWhoseWatchHasStalledStillSeesItsVMStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		s := &stub{events: justUsed, vms: func() []vm {
			return []vm{leasedVM("a", began, "one", map[bool]vmStatus{true: statusRunning}[time.Since(began) > time.Minute])}
		}}
		require.NoError(t, s.backend().Start(t.Context(), specOf("a")))
		assert.Less(t, time.Since(began), 2*time.Minute)
	})
}

func TestAWaiterBehindAnotherCostsTheSameInAClusterOfAnySize(t *testing.T) {
	requests := func(size int) (count int32) {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			all := []vm{leasedVM("own", began, "", "")}
			for i := range size {
				all = append(all, leasedVM(fmt.Sprint("placed", i), began.Add(-time.Hour), "one", statusRunning), leasedVM(fmt.Sprint("queued", i), began.Add(-time.Hour), "", ""))
			}
			s, spec := &stub{events: justUsed, vms: func() []vm { return all }}, specOf("own")
			spec.Wait = 5 * time.Minute
			require.True(t, api.TimedOut.Is(s.backend().Start(t.Context(), spec)))
			count = s.requests.Load()
		})
		return count
	}
	assert.Equal(t, requests(2), requests(50))
}

func TestOnlyAQueuedVMNeedsALeaseWithoutATimeToLive(t *testing.T) {
	for worker, want := range map[string]bool{"": true, "one": false} {
		v := leasedVM("a", time.Now().Add(-time.Hour), worker, "")
		v.Resources = marksFor(backend.Spec{ID: "a"})
		s := &stub{vms: func() []vm { return []vm{v} }, events: func(string) []event { return nil }}
		lapsed, err := s.backend().hasLapsed(t.Context(), v)
		require.NoError(t, err)
		assert.Equal(t, want, lapsed, worker)
	}
}
