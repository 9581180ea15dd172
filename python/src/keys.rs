//! Named arguments as the keys of a scene file.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use toml::{Table, Value};

/// Deeper than any key of a scene file goes, so that a list which holds itself is refused.
const MOST_DEPTH: u32 = 8;

/// An argument that is `None` is left out.
pub fn to_toml(keys: &Bound<PyDict>) -> PyResult<String> {
    Ok(table(keys, 0)?.to_string())
}

fn table(keys: &Bound<PyDict>, depth: u32) -> PyResult<Table> {
    let entry = |(key, own): (Bound<PyAny>, Bound<PyAny>)| {
        let name = key.str()?.to_string();
        value(&name, &own, depth + 1).map(|value| (name, value))
    };
    keys.iter()
        .filter(|(_, own)| !own.is_none())
        .map(entry)
        .collect()
}

fn value(name: &str, own: &Bound<PyAny>, depth: u32) -> PyResult<Value> {
    let wrong = || {
        PyTypeError::new_err(format!(
            "{name} must be text, a number, True, False, a list or a dict"
        ))
    };
    Ok(if depth > MOST_DEPTH {
        return Err(wrong());
    } else if own.is_instance_of::<PyBool>() {
        Value::Boolean(own.extract()?)
    } else if own.is_instance_of::<PyInt>() {
        Value::Integer(
            own.extract().map_err(|_| {
                pyo3::exceptions::PyValueError::new_err(format!("{name} is too large"))
            })?,
        )
    } else if own.is_instance_of::<PyFloat>() {
        Value::Float(own.extract()?)
    } else if own.is_instance_of::<PyString>() {
        Value::String(own.extract()?)
    } else if let Ok(keys) = own.cast::<PyDict>() {
        Value::Table(table(keys, depth)?)
    } else if own.is_instance_of::<PyList>() || own.is_instance_of::<PyTuple>() {
        Value::Array(
            own.try_iter()?
                .map(|item| value(name, &item?, depth + 1))
                .collect::<PyResult<_>>()?,
        )
    } else {
        // Arrays and paths turn into one of the above.
        let method = ["tolist", "__fspath__"]
            .into_iter()
            .find(|method| own.hasattr(method).unwrap_or(false));
        value(
            name,
            &own.call_method0(method.ok_or_else(wrong)?)?,
            depth + 1,
        )?
    })
}
