package desktop

import (
	"slices"
	"sync"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/picture"
)

// keptViews is how many of the latest views a patch can start from. A viewer of an older one gets the whole screen.
const keptViews = 32

// patcher encodes only what has changed since a viewer's last view.
type patcher struct {
	// encoder is its own, or patches would push an agent's screenshots out of the desktop's.
	encoder *picture.Encoder

	mu    sync.Mutex
	views []sentView
}

type sentView struct {
	version     uint64
	fingerprint picture.Fingerprint
	screen      api.Size
	tiles       picture.Tiles
}

// fill gives a view its Picture and Origin.
func (p *patcher) fill(view *api.View, frame feedFrame, after uint64) (err error) {
	img := picture.Scale(frame.Image, frame.points())
	tiles := p.encoder.Tiles(img)
	changed := tiles.ChangedSince(p.find(after).tiles)
	p.keep(sentView{view.Version, frame.fingerprint, frame.Screen, tiles})
	view.Origin = api.Point(changed.Min)
	view.Picture = api.Picture{Format: api.PNG, Size: api.Size{Width: changed.Dx(), Height: changed.Dy()}, Screen: frame.Screen}
	if !changed.Empty() {
		view.Picture.Data, err = p.encoder.Encode(picture.Crop(img, changed), view.Picture.Size, api.PNG)
	}
	return err
}

// withController is the patch that changes nothing of a view but its controller, if that is another.
func (p *patcher) withController(after uint64, controller api.ViewerID) (_ api.View, changed bool) {
	sent := p.find(after)
	version := versionOf(sent.fingerprint, controller)
	if sent.version == 0 || version == after {
		return api.View{}, false
	}
	sent.version = version
	p.keep(sent)
	return api.View{Version: version, Controller: controller, Picture: api.Picture{Format: api.PNG, Screen: sent.screen}}, true
}

// find is zero for a view that is not kept.
func (p *patcher) find(version uint64) sentView {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.views, func(v sentView) bool { return v.version == version }); i >= 0 {
		return p.views[i]
	}
	return sentView{}
}

func (p *patcher) keep(sent sentView) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.views = slices.DeleteFunc(p.views, func(v sentView) bool { return v.version == sent.version })
	p.views = slices.Insert(p.views[:min(len(p.views), keptViews-1)], 0, sent)
}
