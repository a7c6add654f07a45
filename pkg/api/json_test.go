package api_test

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
)

// fill gives every field a value, so that none is left out of the JSON.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString("text")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Map:
		v.Set(reflect.ValueOf(api.Labels{"key": "text"}))
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			v.Set(reflect.ValueOf(time.Unix(1, 0).UTC()))
			return
		}
		for _, field := range v.Fields() {
			fill(field)
		}
	default:
		v.SetInt(1)
	}
}

func TestReportsKeepTheirJSON(t *testing.T) {
	var reports struct {
		Status      api.Status
		Snapshot    api.Snapshot
		Listing     api.Listing
		WindowText  api.WindowText
		CacheStatus api.CacheStatus
		Diagnosis   api.Diagnosis
	}
	fill(reflect.ValueOf(&reports).Elem())
	got, err := json.MarshalIndent(reports, "", "  ")
	require.NoError(t, err)
	want, err := os.ReadFile("testdata/reports.json")
	require.NoError(t, err)
	assert.Equal(t, string(want), string(got)+"\n", "programs rely on these names: add fields, but rename and remove none")
}

func TestASecretPrintsAsStars(t *testing.T) {
	req := api.UpRequest{Keychain: "hunter2", Target: api.Target{Password: "hunter2"}}
	asJSON, err := json.Marshal(req)
	require.NoError(t, err)
	assert.NotContains(t, fmt.Sprintf("%v %+v %#v %q %s", req, req, req, req.Keychain, asJSON), "hunter2")
}
