package desktop

import (
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

// CheckOnScreen refuses a step that names a point off the screen.
func CheckOnScreen(step api.Step, screen api.Size) error {
	for _, point := range steps.Points(step) {
		if !point.In(screen) {
			return api.Errorf(api.Usage, "the point %s is off the screen, which is %s", point, screen).WithPoint(*point).
				WithFix("take coordinates from a plain `tart-remote screenshot`, with no option that changes its size")
		}
	}
	return nil
}

func checkRegion(region api.Rect, screen api.Size) error {
	if !(api.Point{X: region.X, Y: region.Y}).In(screen) || region.Width > screen.Width-region.X || region.Height > screen.Height-region.Y {
		return api.Errorf(api.Usage, "the region %s does not lie on the screen, which is %s", region, screen)
	}
	return nil
}
