package reconcile

import (
	"context"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A listSource fills a cache from a plain list, and decodes each object as it arrives. Both of
// client-go's ways cost more: a streamed list scans each object ten times, and a plain list is held in memory whole.
type listSource struct{ *cache.ListWatch }

// IsWatchListSemanticsUnSupported keeps client-go's reflector from asking for a streamed list.
func (listSource) IsWatchListSemanticsUnSupported() bool { return true }

func (k *kind) listSource(namespace, labels string, reduce reduceFunc) listSource {
	stock := k.source(namespace, labels)
	if k.plain != nil {
		// It keeps the managed fields, which decodeList skips.
		return listSource{stock}
	}
	return listSource{&cache.ListWatch{
		WatchFuncWithContext: stock.WatchWithContext,
		ListWithContextFunc: func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
			opts.LabelSelector = labels
			body, err := k.rest.Get().NamespaceIfScoped(namespace, namespace != metav1.NamespaceAll).Resource(k.mapping.Resource.Resource).VersionedParams(&opts, metav1.ParameterCodec).Stream(ctx)
			if err != nil {
				return nil, err
			}
			defer func() { _ = body.Close() }()
			if list, err := decodeList(body, k.empty, reduce); err == nil {
				return list, nil
			}
			// List again in client-go's way, which retries a broken connection and reports any other fault.
			return stock.ListWithContext(ctx, opts)
		},
	}}
}

var errNoList = errors.New("the reply is no list")

// forCaches spares the decoder the managed fields, which are half of an object, and the search for duplicate names.
var forCaches = json.JoinOptions(jsontext.AllowDuplicateNames(true), json.WithUnmarshalers(
	json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, _ *[]metav1.ManagedFieldsEntry) error { return decoder.SkipValue() }),
))

// decodeList uses the second version of encoding/json, which takes 40% less time than client-go's decoder.
func decodeList(body io.Reader, empty runtime.Object, reduce reduceFunc) (*metainternal.List, error) {
	list, decoder, compactor := &metainternal.List{}, jsontext.NewDecoder(body, forCaches), compactor{}
	// eachElement reads a JSON array or object, and calls each once for every element or field.
	eachElement := func(end jsontext.Kind, each func() error) error {
		_, err := decoder.ReadToken()
		for err == nil && decoder.PeekKind() != end {
			err = each()
		}
		if err == nil {
			_, err = decoder.ReadToken()
		}
		return err
	}
	item := func() error {
		text, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		obj := empty.DeepCopyObject()
		if err := json.Unmarshal(text, obj, forCaches); err != nil && decodeLeniently(text, obj) != nil {
			return err
		}
		obj.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
		kept := reduce(obj.(client.Object))
		compactor.compact(kept)
		list.Items = append(list.Items, kept)
		return nil
	}
	err := eachElement('}', func() error {
		switch field, err := decoder.ReadToken(); {
		case err != nil:
			return err
		case field.String() == "items":
			return eachElement(']', item)
		case field.String() == "metadata":
			return json.UnmarshalDecode(decoder, &list.ListMeta)
		default:
			return decoder.SkipValue()
		}
	})
	if err == nil && list.ResourceVersion == "" {
		err = errNoList
	}
	return list, err
}
