package cluster

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
)

type event struct {
	Kind      string `json:"kind,omitempty"`
	Timestamp int64  `json:"timestamp,omitempty"`
	Payload   string `json:"payload,omitempty"`
}

// appendEvents keys each event as the cursors of a real controller show. Keys sort as text, so a
// timestamp of 9 comes after one of 10.
func (f *fake) appendEvents(vm *fakeVM, _ http.Header, r *http.Request) answer {
	var events []event
	if !decode(r, &events) {
		return badJSON
	}
	arrival := f.now().UnixNano()
	for i, e := range events {
		vm.events[fmt.Sprintf("/%d-%d-%06d", e.Timestamp, arrival, i)] = e
	}
	return done
}

func listEvents(vm *fakeVM, header http.Header, r *http.Request) answer {
	query := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(len(vm.events)+1)))
	if err != nil || limit < 1 {
		return refusal(http.StatusBadRequest, "invalid limit %q", query.Get("limit"))
	}
	cursor, err := base64.RawURLEncoding.DecodeString(query.Get("cursor"))
	if err != nil {
		return refusal(http.StatusBadRequest, "invalid cursor %q", query.Get("cursor"))
	}
	keys, direction := slices.Sorted(maps.Keys(vm.events)), 1
	switch order := query.Get("order"); order {
	case "", "asc":
	case "desc":
		slices.Reverse(keys)
		direction = -1
	default:
		return refusal(http.StatusBadRequest, "invalid order %q", order)
	}
	if len(cursor) > 0 {
		keys = slices.DeleteFunc(keys, func(key string) bool { return cmp.Compare(key, string(cursor)) != direction })
	}
	if len(keys) > limit {
		keys = keys[:limit]
		header.Set("X-Next-Cursor", base64.RawURLEncoding.EncodeToString([]byte(keys[limit-1])))
	}
	page := []event{}
	for _, key := range keys {
		page = append(page, vm.events[key])
	}
	return found(page)
}
