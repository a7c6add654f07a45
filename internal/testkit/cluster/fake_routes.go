package cluster

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// answer is a status, and unless it is nil a body to send as JSON.
type answer struct {
	status int
	body   any
}

var (
	done     = answer{status: http.StatusOK}
	notFound = answer{status: http.StatusNotFound}
	badJSON  = refusal(http.StatusBadRequest, "invalid JSON was provided")
	// streamed says that the endpoint has written its answer itself.
	streamed = answer{}
)

func found(body any) answer { return answer{http.StatusOK, body} }

func refusal(status int, format string, args ...any) answer {
	return answer{status, map[string]string{"message": fmt.Sprintf(format, args...)}}
}

type endpoint func(http.ResponseWriter, *http.Request) answer

func (f *fake) routes() http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, serve endpoint, anyRoleOf ...string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if denial, ok := f.authorize(r, anyRoleOf); ok {
				f.send(w, serve(w, r))
			} else {
				f.send(w, denial)
			}
		})
	}
	mux.Handle("/", http.NotFoundHandler()) // also for a wrong method
	mux.HandleFunc("GET /v1/{$}", func(w http.ResponseWriter, r *http.Request) {
		if denial, ok := f.authorize(r, nil); ok || r.Header.Get("Authorization") == "" {
			f.send(w, done)
		} else {
			f.send(w, denial)
		}
	})
	route("GET /v1/controller/info", info)
	route("GET /v1/cluster-settings", nil, "admin:read") // no account has that role
	route("GET /v1/workers", f.locked(f.listWorkers), roleRead)
	route("GET /v1/workers/{name}", f.locked(f.getWorker), roleRead)
	route("PUT /v1/workers/{name}", f.locked(f.updateWorker), roleWrite)
	route("GET /v1/vms", f.locked(f.listVMs), roleRead)
	route("POST /v1/vms", f.locked(f.createVM), roleWrite)
	route("GET /v1/vms/{name}", f.getOrWatchVM, roleRead)
	route("PUT /v1/vms/{name}", f.withVM(f.updateVM), roleWrite)
	route("DELETE /v1/vms/{name}", f.withVM(f.deleteVM), roleWrite)
	route("GET /v1/vms/{name}/events", f.withVM(listEvents), roleRead)
	route("POST /v1/vms/{name}/events", f.withVM(f.appendEvents), roleWrite)
	route("GET /v1/vms/{name}/port-forward", f.forward, roleWrite, roleConnect)
	return mux
}

func (f *fake) authorize(r *http.Request, anyRoleOf []string) (denial answer, ok bool) {
	name, token, _ := r.BasicAuth()
	accounts := f.accounts.all()
	i := slices.IndexFunc(accounts, func(a account) bool { return a.Name == name && a.Token == token })
	if i < 0 {
		return answer{status: http.StatusUnauthorized}, false
	}
	if len(anyRoleOf) == 0 || slices.ContainsFunc(anyRoleOf, func(role string) bool { return slices.Contains(accounts[i].Roles, role) }) {
		return answer{}, true
	}
	quantifier := "all"
	if len(anyRoleOf) > 1 {
		quantifier = "any"
	}
	return refusal(http.StatusUnauthorized, "%s of the following roles must be present: %s", quantifier, strings.Join(anyRoleOf, ", ")), false
}

func (f *fake) locked(serve func(*http.Request) answer) endpoint {
	return func(_ http.ResponseWriter, r *http.Request) answer {
		f.mu.Lock()
		defer f.mu.Unlock()
		return serve(r)
	}
}

// withVM serves a request for the VM that the path names, with the lock held.
func (f *fake) withVM(serve func(*fakeVM, http.Header, *http.Request) answer) endpoint {
	return func(w http.ResponseWriter, r *http.Request) answer {
		f.mu.Lock()
		defer f.mu.Unlock()
		vm := f.vms[r.PathValue("name")]
		if vm == nil {
			return notFound
		}
		return serve(vm, w.Header(), r)
	}
}

func (f *fake) setDate(w http.ResponseWriter) {
	w.Header().Set("Date", f.now().Format(http.TimeFormat))
}

func (f *fake) send(w http.ResponseWriter, a answer) {
	if a.status == streamed.status {
		return
	}
	f.setDate(w)
	if a.body == nil {
		w.WriteHeader(a.status)
		return
	}
	body, _ := json.Marshal(a.body) // records always encode
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(a.status)
	_, _ = w.Write(body) // the caller may have gone
}

func decode(r *http.Request, into any) bool { return json.NewDecoder(r.Body).Decode(into) == nil }

func info(http.ResponseWriter, *http.Request) answer {
	return found(map[string]any{"version": "unknown", "commit": "unknown", "capabilities": []string{"rpc-v1", "vm-state-endpoint", "rpc-v2"}})
}
