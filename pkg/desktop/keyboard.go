package desktop

import (
	"context"

	"tart-remote/pkg/api"
)

func typeInput(typing api.Typing) input {
	return newInput(api.Step{Type: &typing}, api.AbilityKeys, typeUnlessEmpty, typing)
}

func typeUnlessEmpty(keyboard Keyboard, ctx context.Context, typing api.Typing) error { //nolint:revive // it has the shape of Keyboard.Type
	if typing.Text == "" {
		return nil
	}
	return keyboard.Type(ctx, typing)
}

func keysInput(strokes []api.Stroke) input {
	return newInput(api.Step{Keys: strokes}, api.AbilityKeys, Keyboard.Press, strokes)
}

// press taps a key while modifiers are down, as a part of a larger step.
func (b *batchRun) press(ctx context.Context, key api.Key, modifiers ...api.Key) error {
	return b.send(ctx, keysInput(api.Chord(key, modifiers...)))
}

// replaceText types over all that the focused field holds.
func (b *batchRun) replaceText(ctx context.Context, typing api.Typing) error {
	command := api.Ctrl
	if b.config.MacOS {
		command = api.Cmd
	}
	if err := b.press(ctx, "a", command); err != nil {
		return err
	}
	if typing.Text == "" {
		return b.press(ctx, "backspace")
	}
	return b.send(ctx, typeInput(typing))
}
