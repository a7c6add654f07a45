package steps

import (
	"cmp"
	"errors"

	"tart-remote/pkg/api"
)

// MaxMasks limits --mask.
const MaxMasks = 100

// addImage adds the fields of `expect --image`, after the locator.
func (f *form) addImage(image *api.ExpectedImage) {
	f.locatorIsOptional = func() bool { return image.Path != "" }
	for _, field := range []field{
		{name: "image", value: textValue(&image.Path), help: "the screen, or the control or --window, looks like this PNG `FILE`"},
		{name: "region", value: regionValue(&image.Region), help: "with --image, compare only the part `X,Y,W,H`, in points"},
		{name: "mask", value: masksValue(&image.Masks), help: "with --image, leave out this `AREA`: a region X,Y,W,H of the screen, or the controls with a label; may be repeated"},
		{name: "update-images", value: switchValue(&image.Update), help: "with --image, write FILE if it is missing or differs"},
	} {
		field.json = notInJSON
		f.add(field)
	}
	f.onCheck(func() error {
		switch {
		case image.Path == "" && (image.Region != nil || len(image.Masks) > 0 || image.Update):
			return errors.New("--region, --mask and --update-images go only with --image")
		case image.Region != nil && (f.locator.IsSet() || f.locator.Window != ""):
			return errors.New("--region does not go with a control or --window, whose frame is the region")
		}
		return nil
	})
}

func masksValue(p *[]api.Mask) value {
	return value{
		isText: true, repeats: true,
		parse: func(text string) error {
			*p = append(*p, api.Mask(text))
			return nil
		},
		format: func() (words []string) {
			for _, mask := range *p {
				words = append(words, string(mask))
			}
			return words
		},
		check: func() error {
			for _, mask := range *p {
				if region, isRegion := mask.Region(); isRegion && (region.Width <= 0 || region.Height <= 0) {
					return api.Errorf(api.Usage, "the mask %s is empty", region)
				}
				if err := CheckLabel(cmp.Or(string(mask), " ")); err != nil {
					return api.Errorf(api.Usage, "--mask: %w", err)
				}
			}
			return api.CheckRange("the number of masks", len(*p), 0, MaxMasks)
		},
	}
}
