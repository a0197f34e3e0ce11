package testenv

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Examples returns the documents in the files of examples/ that match, with the server's
// address put in, and with webhooks and mirrors that lead nowhere but to this machine.
func Examples(pattern, server string) (documents []string, _ error) {
	root, err := Root()
	if err != nil {
		return nil, err
	}
	files, err := filepath.Glob(filepath.Join(root, "examples", pattern))
	if err != nil {
		return nil, err
	}
	local := strings.NewReplacer("https://git.example.com", server, "https://ci.example.com", "http://127.0.0.1:1", "ci.example.com", "127.0.0.1",
		"https://backup.example.com", "http://127.0.0.1:1", "backup.example.com", "127.0.0.1")
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		documents = append(documents, strings.Split(local.Replace(string(data)), "\n---\n")...)
	}
	return documents, nil
}

// Apply applies the documents in their order, but the namespaces first.
func (c *Cluster) Apply(ctx context.Context, documents []string) error {
	var namespaces, rest []string
	for _, document := range documents {
		if strings.Contains(document, "\nkind: Namespace\n") {
			namespaces = append(namespaces, document)
		} else {
			rest = append(rest, document)
		}
	}
	_, err := c.Kubectl(ctx, []byte(strings.Join(append(namespaces, rest...), "\n---\n")), "apply", "-f", "-")
	return err
}

// StoreAdmin makes the Secret that the example instance names.
func (c *Cluster) StoreAdmin(ctx context.Context, g *Gitea) error {
	return c.Client.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: "forgejo-admin"},
		StringData: map[string]string{"token": g.Token, "username": g.Admin, "password": g.Password},
	})
}
