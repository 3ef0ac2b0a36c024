//! Finds a function's definition with libclang, and takes its types apart.
#![allow(non_upper_case_globals, reason = "libclang's own names are matched")]

use std::path::Path;

use clang_sys::*;
use lockstep_diff::files::MAX_WIDTH;

use super::clang::{Cursor, Type, Unit};
use super::signature::{Element, Member, Number, Parameter, Passing, Signature};
use crate::{Error, Result};

/// What is wrong with a type, to follow `the parameter x of f`.
type Cause = String;

/// The signature of the function called `name`, if `file` defines one.
pub fn read(file: &Path, flags: &[String], name: &str) -> Result<Option<Signature>> {
    let unit = Unit::parse(file, flags)?;
    let mut found = Vec::new();
    definitions(unit.root(), "", &mut found);
    let is_named =
        |path: &str| path.strip_suffix(name).is_some_and(|it| it.is_empty() || it.ends_with("::"));
    found.retain(|(path, _)| is_named(path));
    // A top function called `sort` or `copy` is not the standard library's.
    if found.iter().any(|(path, _)| path == name) {
        found.retain(|(path, _)| path == name);
    }
    let refuse = |cause: String| Error::Design(format!("{}: {cause}", file.display()));
    let (path, function) = match &found[..] {
        [] => return Ok(None),
        [only] => only.clone(),
        _ => {
            return Err(refuse(format!(
                "several functions are called {name}; wrap the one to check"
            )));
        }
    };
    if function.kind() == CXCursor_FunctionTemplate {
        return Err(refuse(format!(
            "{name} is a template; call it from a plain function, and check that"
        )));
    }
    if function.is_invalid() {
        return Err(refuse(format!("libclang cannot make out the signature of {name}")));
    }

    let declared =
        function.children().into_iter().filter(|child| child.kind() == CXCursor_ParmDecl);
    let declared = declared.enumerate().map(|(index, cursor)| {
        let name = Some(cursor.name()).filter(|name| !name.is_empty());
        (name.unwrap_or(format!("unnamed{index}")), cursor.declared_type())
    });
    let result = Some(function.result_type()).filter(|it| it.canonical().kind() != CXType_Void);
    let parameters =
        declared.chain(result.map(|it| ("return".to_owned(), it))).map(|(parameter, of)| {
            let spelling = of.spelling();
            describe(&parameter, of).map_err(|cause| {
                refuse(format!(
                    "{name} has `{parameter}` of type {spelling}, which is not supported: {cause}"
                ))
            })
        });
    Ok(Some(Signature {
        file: file.to_owned(),
        name: path,
        parameters: parameters.collect::<Result<_>>()?,
    }))
}

/// Lists the functions that are defined under `scope`, each with its qualified name.
fn definitions<'a>(scope: Cursor<'a>, prefix: &str, found: &mut Vec<(String, Cursor<'a>)>) {
    for child in scope.children() {
        match (child.kind(), child.name()) {
            (CXCursor_FunctionDecl | CXCursor_FunctionTemplate, name) if child.is_definition() => {
                found.push((format!("{prefix}{name}"), child));
            }
            (CXCursor_Namespace, name) if name == "std" || name.starts_with("__") => {}
            (CXCursor_Namespace, name) if !name.is_empty() => {
                definitions(child, &format!("{prefix}{name}::"), found);
            }
            // Older versions leave `extern "C"` unexposed.
            (CXCursor_Namespace | CXCursor_LinkageSpec | CXCursor_UnexposedDecl, _) => {
                definitions(child, prefix, found);
            }
            _ => {}
        }
    }
}

fn describe(name: &str, declared: Type<'_>) -> std::result::Result<Parameter, Cause> {
    let mut of = declared.canonical();
    let (mut passing, mut bounds) = (Passing::Value, Vec::new());
    if matches!(of.kind(), CXType_Pointer | CXType_LValueReference | CXType_RValueReference) {
        bounds.extend((of.kind() == CXType_Pointer).then_some(None));
        (passing, of) = (Passing::Memory, of.pointee());
    }
    let is_const =
        of.is_const() || passing == Passing::Value && of.element().kind() == CXType_Invalid;
    while matches!(of.kind(), CXType_ConstantArray | CXType_IncompleteArray | CXType_VariableArray)
    {
        if of.bound().is_none() && !bounds.is_empty() {
            return Err("only an array's first bound may vary".into());
        }
        bounds.push(of.bound());
        (passing, of) = (Passing::Memory, of.element());
    }
    if of.declaration().name() == "stream" && of.spelling().contains("hls::") {
        if passing == Passing::Value {
            return Err("pass a stream by reference".into());
        }
        bounds.iter_mut().for_each(|bound| *bound = bound.or(Some(1)));
        (passing, of) = (Passing::Stream, of.first_template_argument().canonical());
    }
    if name == "return" {
        if passing != Passing::Value {
            return Err("a result must be a value".into());
        }
        passing = Passing::Return;
    }
    let (name, spelling) = (name.to_owned(), declared.spelling());
    Ok(Parameter { name, spelling, passing, is_const, bounds, element: element(of)? })
}

fn element(of: Type<'_>) -> std::result::Result<Element, Cause> {
    let bytes = of.bytes().ok_or_else(|| format!("the size of {} is unknown", of.spelling()))?;
    if bytes * 8 > MAX_WIDTH as usize {
        return Err(format!("it has {} bits, and a word at most {MAX_WIDTH}", bytes * 8));
    }
    let mut members = Vec::new();
    add_members(of, "", 0, &mut members)?;
    let name = match &members[..] {
        [] => return Err("it holds no data".into()),
        [Member { name, width, number, .. }] if name.is_empty() => match *number {
            Number::Float => format!("float{width}"),
            Number::Signed { fraction: 0 } => format!("int{width}"),
            Number::Signed { fraction } => format!("fixed{width}_{}", *width as i32 - fraction),
            Number::Unsigned { fraction } => format!("ufixed{width}_{}", *width as i32 - fraction),
        },
        _ => {
            let spelling = of.spelling();
            let path = spelling.split('<').next().unwrap_or_default();
            let last = path.rsplit([':', ' ']).next().unwrap_or_default();
            last.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
        }
    };
    Ok(Element { name, bytes, members })
}

/// Appends the numbers in a value of type `of`, which is called `name` and starts at bit `offset`.
fn add_members(
    of: Type<'_>,
    name: &str,
    offset: u32,
    members: &mut Vec<Member>,
) -> std::result::Result<(), Cause> {
    let of = of.canonical();
    let bits = |of: Type<'_>| {
        of.bytes().map(|bytes| bytes as u32 * 8).ok_or(format!("{} has no size", of.spelling()))
    };
    if let Some((width, number)) = number(of) {
        members.push(Member { name: name.to_owned(), offset, width, storage: bits(of)?, number });
        return Ok(());
    }
    let inner = |member: &str| {
        [name, member].join(if name.is_empty() || member.is_empty() { "" } else { "." })
    };
    match of.kind() {
        CXType_ConstantArray => (0..of.bound().unwrap_or(0) as u32).try_for_each(|index| {
            add_members(
                of.element(),
                &format!("{name}[{index}]"),
                offset + index * bits(of.element())?,
                members,
            )
        }),
        CXType_Complex => {
            add_members(of.element(), &inner("real"), offset, members)?;
            add_members(of.element(), &inner("imag"), offset + bits(of.element())?, members)
        }
        CXType_Record => {
            let (fields, before) = (of.fields(), members.len());
            let children = of.declaration().children();
            // libclang tells no base's offset, but that of an only base is zero.
            let bases: Vec<_> =
                children.iter().filter(|it| it.kind() == CXCursor_CXXBaseSpecifier).collect();
            if let [base] = bases[..] {
                add_members(base.declared_type(), name, offset, members)?;
            }
            let starts_at_zero =
                fields.first().map_or(of.bytes() == Some(1), |it| it.offset_in_bits() == Some(0));
            if members.len() == before && !starts_at_zero {
                return Err(format!("{} inherits its members, or is virtual", of.spelling()));
            }
            for field in fields {
                let start =
                    field.offset_in_bits().ok_or(format!("{} has no offset", field.name()))?;
                match field.bit_field_width() {
                    Some(_) if field.name().is_empty() => continue,
                    _ => add_members(
                        field.declared_type(),
                        &inner(&field.name()),
                        offset + start as u32,
                        members,
                    )?,
                }
                if let (Some(width), Some(member)) = (field.bit_field_width(), members.last_mut()) {
                    (member.width, member.storage) = (width as u32, width as u32);
                }
            }
            Ok(())
        }
        _ => Err(format!("{} is no number, array or struct", of.spelling())),
    }
}

/// The width and meaning of a type that is one number.
fn number(of: Type<'_>) -> Option<(u32, Number)> {
    let bits = of.bytes()? as u32 * 8;
    let (unsigned, signed) = (Number::Unsigned { fraction: 0 }, Number::Signed { fraction: 0 });
    match of.kind() {
        CXType_Bool => Some((1, unsigned)),
        CXType_Char_U..=CXType_UInt128 => Some((bits, unsigned)),
        CXType_Char_S..=CXType_Int128 => Some((bits, signed)),
        CXType_Float | CXType_Double => Some((bits, Number::Float)),
        CXType_Enum => number(of.declaration().enum_integer().canonical()),
        CXType_Record if of.declaration().kind() == CXCursor_UnionDecl => Some((bits, unsigned)),
        CXType_Record => arbitrary_precision(&of.declaration().name(), &of.spelling()),
        _ => None,
    }
}

/// Reads AMD's number types from a resolved name, such as `const ap_fixed<16, 6, AP_TRN, AP_WRAP, 0>`.
fn arbitrary_precision(template: &str, spelling: &str) -> Option<(u32, Number)> {
    let (_, arguments) = spelling.split_once('<')?;
    let mut arguments = arguments.split([',', '>']).map(|text| text.trim().parse::<i32>().ok());
    let width = arguments.next()??;
    let mut fraction = || width.checked_sub(arguments.next()??);
    let number = match template {
        "ap_uint" => Number::Unsigned { fraction: 0 },
        "ap_int" => Number::Signed { fraction: 0 },
        "ap_ufixed" => Number::Unsigned { fraction: fraction()? },
        "ap_fixed" => Number::Signed { fraction: fraction()? },
        _ => return None,
    };
    Some((u32::try_from(width).ok()?, number))
}
