package wire

import (
	"encoding"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
)

// The encoding is each exported field in order: numbers as varints, and a length
// before whatever has one. It describes no types, since both ends have the same
// ones. encoding/gob does, which costs a tenth of a launch; JSON cannot carry
// arguments and file names that are not UTF-8.

func encode(b []byte, v reflect.Value) []byte {
	switch kind := v.Kind(); {
	case v.CanInt():
		return binary.AppendVarint(b, v.Int())
	case v.CanUint():
		return binary.AppendUvarint(b, v.Uint())
	case kind == reflect.String:
		return append(binary.AppendUvarint(b, uint64(v.Len())), v.String()...)
	case v.Type() == bytesType:
		return append(binary.AppendUvarint(b, uint64(v.Len())), v.Bytes()...)
	case kind == reflect.Bool, kind == reflect.Pointer:
		if v.IsZero() {
			return append(b, 0)
		}
		if b = append(b, 1); kind == reflect.Pointer {
			b = encode(b, v.Elem())
		}
	case kind == reflect.Slice, kind == reflect.Array:
		b = binary.AppendUvarint(b, uint64(v.Len()))
		for i := range v.Len() {
			b = encode(b, v.Index(i))
		}
	case kind == reflect.Map:
		b = binary.AppendUvarint(b, uint64(v.Len()))
		for key, value := range v.Seq2() {
			b = encode(encode(b, key), value)
		}
	case kind == reflect.Struct:
		if m, ok := reflect.TypeAssert[encoding.BinaryMarshaler](v); ok { // such as an address
			data, _ := m.MarshalBinary() // those of net/netip never fail
			return encode(b, reflect.ValueOf(data))
		}
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() {
				b = encode(b, field)
			}
		}
	default:
		panic(fmt.Sprintf("wire: a message cannot hold a %s", v.Type()))
	}
	return b
}

var bytesType = reflect.TypeFor[[]byte]()

var errDamaged = errors.New("a damaged message on the control socket")

type decoder struct {
	data []byte
	err  error
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.data)
	if size <= 0 {
		d.err, d.data = errDamaged, nil
		return 0
	}
	d.data = d.data[size:]
	return n
}

// length is a count of things that each take a byte or more.
func (d *decoder) length() int {
	n := d.number()
	if n > uint64(len(d.data)) {
		d.err, d.data = errDamaged, nil
		return 0
	}
	return int(n)
}

// decode fills v, which has its zero value.
func (d *decoder) decode(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.CanInt():
		zigzag := d.number()
		v.SetInt(int64(zigzag>>1) ^ -int64(zigzag&1))
	case v.CanUint():
		v.SetUint(d.number())
	case kind == reflect.String:
		n := d.length()
		v.SetString(string(d.data[:n]))
		d.data = d.data[n:]
	case v.Type() == bytesType:
		n := d.length()
		v.SetBytes(append([]byte(nil), d.data[:n]...))
		d.data = d.data[n:]
	case kind == reflect.Bool:
		v.SetBool(d.number() != 0)
	case kind == reflect.Pointer:
		if d.number() != 0 {
			v.Set(reflect.New(v.Type().Elem()))
			d.decode(v.Elem())
		}
	case kind == reflect.Slice, kind == reflect.Array:
		if n := d.length(); kind == reflect.Slice && n > 0 {
			v.Set(reflect.MakeSlice(v.Type(), n, n))
		}
		for i := range v.Len() {
			d.decode(v.Index(i))
		}
	case kind == reflect.Map:
		d.decodeMap(v)
	default:
		d.decodeStruct(v)
	}
}

func (d *decoder) decodeMap(v reflect.Value) {
	for range d.length() {
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		d.decode(key)
		d.decode(value)
		v.SetMapIndex(key, value)
	}
}

func (d *decoder) decodeStruct(v reflect.Value) {
	if u, ok := reflect.TypeAssert[encoding.BinaryUnmarshaler](v.Addr()); ok {
		var data []byte
		d.decode(reflect.ValueOf(&data).Elem())
		d.err = errors.Join(d.err, u.UnmarshalBinary(data))
		return
	}
	for i := range v.NumField() {
		if field := v.Field(i); field.CanSet() {
			d.decode(field)
		}
	}
}
