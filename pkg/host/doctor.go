package host

import (
	"context"
	"errors"

	"tart-remote/pkg/api"
)

// Doctor implements api.Host.
func (*Host) Doctor(context.Context, api.DoctorRequest) (api.Diagnosis, error) {
	return api.Diagnosis{}, errors.ErrUnsupported
}
