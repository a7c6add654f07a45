package firmware_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/testkit/chromium"
	"tart-remote/pkg/api"
)

func TestThePageDrivesAndRecordsAGuestThatHasOnlyAConsole(t *testing.T) {
	t.Parallel()
	guest := biosGuest(t)
	page := chromium.Start(t).OpenViewer(t, chromium.AddressOf(t, guest.Start("view", "--web")), api.Size{Width: 720, Height: 400})
	page.AwaitScreen()
	page.ClickButton("Inspect")
	page.MoveTo(page.At(100, 100))
	page.AwaitText("#inspect-note", "this guest has no accessibility tree")

	page.ClickButton("Record")
	page.ClickButton("Start recording")
	page.ClickButton("Take control")
	page.Paste(password + "\n")
	see(guest, "Text accepted")
	page.AwaitText("#script", "type --secret-env TART_SECRET_1")
	assert.NotContains(t, page.Text("#script"), "--paste")
	page.Photograph("console")
}
