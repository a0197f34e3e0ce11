// Image packs static binaries into a multi-platform container image. It needs
// no daemon and no base image, and the same input gives the same bytes.
//
//	go -C hack/tools/image run . -name REPO:TAG [-o FILE.tar] [-push] [-version V] linux/ARCH=BINARY...
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(args []string, stdout io.Writer) error {
	flags := flag.NewFlagSet("image", flag.ExitOnError)
	imageName := flags.String("name", "", "the image's name, as `REPO:TAG`")
	output := flags.String("o", "", "write an OCI archive to this `file`")
	push := flags.Bool("push", false, "push to the registry, with the credentials of docker login")
	version := flags.String("version", "", "the version label (default: the tag)")
	if err := flags.Parse(args); err != nil {
		return err
	}
	tag, err := name.NewTag(*imageName, name.WithDefaultTag(""))
	if err != nil || tag.TagStr() == "" {
		return fmt.Errorf("-name %q is not REPO:TAG; give a lower-case repository and a tag of letters, digits and _.-, such as forgefleet:dev", *imageName)
	}
	if *version == "" {
		*version = tag.TagStr()
	}
	index, err := buildIndex(flags.Args(), *version)
	if err != nil {
		return err
	}
	if *output == "" && !*push {
		return errors.New("the image has nowhere to go; give -o FILE.tar, -push or both")
	}
	if *output != "" {
		archive, err := ociArchive(index, fullName(tag))
		if err == nil {
			err = os.WriteFile(*output, archive, 0o644)
		}
		if err != nil {
			return fmt.Errorf("writing the archive: %w", err)
		}
	}
	if *push {
		if err := remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
			return fmt.Errorf("pushing %s: %w; check the name, and that you have run docker login for its registry", fullName(tag), err)
		}
	}
	digest, err := index.Digest()
	if err != nil {
		return fmt.Errorf("computing the digest: %w", err)
	}
	_, err = fmt.Fprintf(stdout, "%s@%s\n", fullName(tag), digest)
	return err
}

// fullName spells a name as the kubelet looks it up: containerd imports names
// verbatim, and knows Docker Hub as docker.io only.
func fullName(tag name.Tag) string {
	registry := tag.RegistryStr()
	if registry == name.DefaultRegistry {
		registry = "docker.io"
	}
	return registry + "/" + tag.RepositoryStr() + ":" + tag.TagStr()
}
