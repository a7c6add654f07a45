package cache

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"tart-remote/pkg/api"
	"tart-remote/pkg/download"
)

const (
	urlPrefix = "url-"
	// The list carries every release's notes.
	maxReleaseList = 64 << 20
	versionsShown  = 8
)

// Build is a disk image to download.
type Build struct {
	// Name is for messages, and Folder is the name of the folder that its app goes in.
	Name, Folder string
	// URL may hold a secret.
	URL         string
	checksumURL string
	// listed builds must have a checksum. A URL of the user's need not.
	listed bool
}

// release is an entry of JetBrains' list, which maps a product code to its
// releases, the newest first.
type release struct {
	Version   string `json:"version"`
	Downloads struct {
		AppleSilicon struct {
			Link     string `json:"link"`
			Checksum string `json:"checksumLink"`
		} `json:"macM1"`
	} `json:"downloads"`
}

// normalize checks a request, whose code and version become part of a path.
func normalize(ide api.IDE) (api.IDE, error) {
	ide.URL = strings.TrimSpace(ide.URL)
	if ide.Code != "" || ide.Version != "" {
		if ide.URL != "" {
			return ide, api.Errorf(api.Usage, "both --ide (TART_IDE) and --ide-url (TART_IDE_URL) name an IDE").WithFix("give only one of them")
		}
		named, err := api.ParseIDE(strings.TrimSuffix(cmp.Or(ide.Code, api.DefaultIDECode)+":"+ide.Version, ":"))
		named.Releases = ide.Releases
		return named, err
	}
	if ide.URL == "" {
		return ide, nil
	}
	_, err := download.ParseURL(ide.URL)
	return ide, err
}

// urlFolder does not spell the URL out, as that may hold a token and guests can
// read the cache.
func urlFolder(address string) string {
	return fmt.Sprintf("%s%.6x", urlPrefix, sha256.Sum256([]byte(address)))
}

// Resolve finds an IDE's disk image. It reads the release list unless the IDE has a URL.
func Resolve(ctx context.Context, ide api.IDE) (Build, error) {
	ide, err := normalize(ide)
	if err != nil {
		return Build{}, err
	}
	if ide.URL != "" {
		address, err := download.ParseURL(ide.URL)
		if err != nil {
			return Build{}, err
		}
		name := path.Base(download.Redact(ide.URL))
		address.Path, address.RawPath = address.Path+".sha256", ""
		return Build{Name: name, Folder: urlFolder(ide.URL), URL: ide.URL, checksumURL: address.String()}, nil
	}
	ide.Code = cmp.Or(ide.Code, api.DefaultIDECode)
	if ide.Version == api.LatestIDE {
		ide.Version = ""
	}
	releases, err := listReleases(ctx, ide)
	if err != nil {
		return Build{}, err
	}
	return choose(ide, releases)
}

func listReleases(ctx context.Context, ide api.IDE) ([]release, error) {
	address, err := download.ParseURL(cmp.Or(ide.Releases, api.DefaultIDEReleases))
	if err != nil {
		return nil, err
	}
	query := address.Query()
	query.Set("code", ide.Code)
	query.Set("type", "release")
	if ide.Version == "" {
		query.Set("latest", "true")
	}
	address.RawQuery = query.Encode()
	var products map[string][]release
	data, err := download.Bytes(ctx, address.String(), maxReleaseList)
	if err == nil {
		err = json.Unmarshal(data, &products)
	}
	if err != nil {
		return nil, api.Errorf(api.AsError(err).Kind, "cannot read the list of IDE releases: %w", err).
			WithFix("check the network, or set TART_IDE_RELEASES to a mirror of the list, or TART_IDE_URL to a disk image")
	}
	if len(products[ide.Code]) == 0 {
		return nil, api.Errorf(api.Failed, "the release list has no product with the code %s", ide.Code).
			WithFix("give --ide one of JetBrains' product codes, such as IIU for IntelliJ IDEA")
	}
	return products[ide.Code], nil
}

func choose(ide api.IDE, releases []release) (Build, error) {
	var versions []string
	for _, release := range releases {
		image := release.Downloads.AppleSilicon
		listed, err := api.ParseIDE(ide.Code + ":" + release.Version)
		if err != nil || image.Link == "" {
			continue
		}
		if ide.Version != "" && ide.Version != listed.Version {
			versions = append(versions, listed.Version)
			continue
		}
		return Build{
			Name: listed.Code + " " + listed.Version, Folder: listed.Code + "-" + listed.Version,
			URL: image.Link, checksumURL: cmp.Or(image.Checksum, image.Link+".sha256"), listed: true,
		}, nil
	}
	err := api.Errorf(api.Failed, "the release list has no %s for Apple Silicon", strings.TrimSpace(ide.Code+" "+ide.Version))
	if len(versions) == 0 {
		return Build{}, err.WithFix("choose another product with --ide, or set TART_IDE_URL to a disk image")
	}
	return Build{}, err.WithFix("choose another version; the newest are %s", strings.Join(versions[:min(len(versions), versionsShown)], ", "))
}

// Checksum is empty for a URL that has none published beside it.
func (b Build) Checksum(ctx context.Context) (string, error) {
	sum, err := download.Checksum(ctx, b.checksumURL, "")
	switch {
	case err == nil:
		return sum, nil
	case b.listed || ctx.Err() != nil:
		return "", fmt.Errorf("cannot get the checksum of %s: %w", b.Name, err)
	default:
		api.Warnf(ctx, "%s has no published checksum to be checked against: %v", b.Name, err)
		return "", nil
	}
}
