package object

import (
	"bytes"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// FieldsOf returns the fields that the entries which keep accepts manage between them.
func FieldsOf(entries []metav1.ManagedFieldsEntry, keep func(metav1.ManagedFieldsEntry) bool) (*fieldpath.Set, error) {
	all := fieldpath.NewSet()
	for _, entry := range entries {
		if entry.FieldsV1 == nil || !keep(entry) {
			continue
		}
		fields, err := ParseFields(JSON(entry.FieldsV1))
		if err != nil {
			return nil, err
		}
		all = all.Union(fields)
	}
	return all, nil
}

// ParseFields reads a set of fields in the form of managedFields.
func ParseFields(text json.RawMessage) (*fieldpath.Set, error) {
	fields := fieldpath.NewSet()
	return fields, fields.FromJSON(bytes.NewReader(text))
}

// FieldsV1 puts a set of fields into the form of managedFields.
func FieldsV1(fields *fieldpath.Set) *metav1.FieldsV1 {
	text, _ := fields.ToJSON() // its keys were read from JSON
	encoded := &metav1.FieldsV1{}
	_ = encoded.UnmarshalJSON(text) // it only keeps the bytes
	return encoded
}
