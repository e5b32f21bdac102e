#include <Python.h>

static PyObject *fletcher16(PyObject *module, PyObject *data) {
    Py_buffer view;
    if (PyObject_GetBuffer(data, &view, PyBUF_SIMPLE) < 0) {
        return NULL;
    }
    unsigned long low = 0, high = 0;
    for (Py_ssize_t i = 0; i < view.len; i++) {
        low = (low + ((const unsigned char *)view.buf)[i]) % 255;
        high = (high + low) % 255;
    }
    PyBuffer_Release(&view);
    return PyLong_FromUnsignedLong(high << 8 | low);
}

static PyMethodDef methods[] = {{"fletcher16", fletcher16, METH_O, "The Fletcher-16 checksum of some bytes."}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_fletcher", NULL, 0, methods};

PyMODINIT_FUNC PyInit__fletcher(void) { return PyModuleDef_Init(&module); }
