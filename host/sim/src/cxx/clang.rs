//! The little of libclang that reading a signature needs. The library is loaded at the first use.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString};
use std::marker::PhantomData;
use std::path::Path;
use std::ptr::null_mut;

use clang_sys::*;

use crate::{Error, Result};

/// A parsed source file. It stays on the thread that loaded the library.
pub struct Unit {
    index: CXIndex,
    unit: CXTranslationUnit,
}

/// A declaration in a [`Unit`].
#[derive(Clone, Copy)]
pub struct Cursor<'a>(CXCursor, PhantomData<&'a Unit>);

/// A type in a [`Unit`].
#[derive(Clone, Copy)]
pub struct Type<'a>(CXType, PhantomData<&'a Unit>);

impl Unit {
    /// Parses past errors, since clang refuses corners of AMD's headers that g++ takes.
    pub fn parse(file: &Path, flags: &[String]) -> Result<Self> {
        if !is_loaded() && load().is_err() {
            let tool =
                "libclang, which reads a function's signature (LIBCLANG_PATH names its folder)"
                    .into();
            return Err(Error::Missing { tool, package: "libclang1" });
        }
        let refused = || Error::Design(format!("libclang cannot parse {}", file.display()));
        let words = flags.iter().map(String::as_bytes).chain([file.as_os_str().as_encoded_bytes()]);
        let words = words
            .map(CString::new)
            .collect::<std::result::Result<Vec<_>, _>>()
            .map_err(|_| refused())?;
        let pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
        // SAFETY: the words outlive the call, and the count is theirs. The file is among them.
        let parsed = unsafe {
            let index = clang_createIndex(0, 0);
            let (words, count) = (pointers.as_ptr(), pointers.len() as i32);
            let keep_going = CXTranslationUnit_KeepGoing;
            let unit = clang_parseTranslationUnit(
                index,
                null_mut(),
                words,
                count,
                null_mut(),
                0,
                keep_going,
            );
            Self { index, unit }
        };
        if parsed.unit.is_null() { Err(refused()) } else { Ok(parsed) }
    }

    pub fn root(&self) -> Cursor<'_> {
        // SAFETY: the unit is alive.
        Cursor(unsafe { clang_getTranslationUnitCursor(self.unit) }, PhantomData)
    }
}

impl Drop for Unit {
    fn drop(&mut self) {
        // SAFETY: every cursor and type borrows the unit, so none is left. A null unit is ignored.
        unsafe {
            clang_disposeTranslationUnit(self.unit);
            clang_disposeIndex(self.index);
        }
    }
}

/// Declares methods that each pass the cursor or type to one function of libclang.
macro_rules! queries {
    ($($name:ident -> $result:ty = $function:ident($($argument:expr)?) => $wrap:expr;)*) => {$(
        pub fn $name(self) -> $result {
            // SAFETY: the unit is alive, and libclang answers a query of the wrong kind with a null.
            $wrap(unsafe { $function(self.0 $(, $argument)?) })
        }
    )*};
}

fn text(string: CXString) -> String {
    // SAFETY: the string has just come from libclang, and is copied before it is freed.
    unsafe {
        let pointer = clang_getCString(string);
        let text =
            (!pointer.is_null()).then(|| CStr::from_ptr(pointer).to_string_lossy().into_owned());
        clang_disposeString(string);
        text.unwrap_or_default()
    }
}

fn cursor<'a>(cursor: CXCursor) -> Cursor<'a> {
    Cursor(cursor, PhantomData)
}

fn of_type<'a>(raw: CXType) -> Type<'a> {
    Type(raw, PhantomData)
}

/// libclang gives a negative number where there is none.
fn count(number: impl TryInto<usize>) -> Option<usize> {
    number.try_into().ok()
}

fn is_set(flag: u32) -> bool {
    flag != 0
}

/// Adds a cursor to the `Vec<CXCursor>` at `list`, and asks for the next.
extern "C" fn collect_field(found: CXCursor, list: CXClientData) -> CXVisitorResult {
    // SAFETY: only the two visits below pass this on, each with a list that outlives it.
    unsafe { &mut *list.cast::<Vec<CXCursor>>() }.push(found);
    CXVisit_Continue
}

extern "C" fn collect_child(
    found: CXCursor,
    _: CXCursor,
    list: CXClientData,
) -> CXChildVisitResult {
    collect_field(found, list);
    CXChildVisit_Continue
}

impl<'a> Cursor<'a> {
    queries! {
        name -> String = clang_getCursorSpelling() => text;
        declared_type -> Type<'a> = clang_getCursorType() => of_type;
        result_type -> Type<'a> = clang_getCursorResultType() => of_type;
        enum_integer -> Type<'a> = clang_getEnumDeclIntegerType() => of_type;
        is_definition -> bool = clang_isCursorDefinition() => is_set;
        is_invalid -> bool = clang_isInvalidDeclaration() => is_set;
        offset_in_bits -> Option<usize> = clang_Cursor_getOffsetOfField() => count;
        bit_field_width -> Option<usize> = clang_getFieldDeclBitWidth() => count;
    }

    pub fn kind(self) -> CXCursorKind {
        self.0.kind
    }

    pub fn children(self) -> Vec<Self> {
        let mut found = Vec::<CXCursor>::new();
        // SAFETY: the unit is alive, and the list is what the visitor expects.
        unsafe { clang_visitChildren(self.0, collect_child, (&raw mut found).cast()) };
        found.into_iter().map(cursor).collect()
    }
}

impl<'a> Type<'a> {
    queries! {
        spelling -> String = clang_getTypeSpelling() => text;
        canonical -> Self = clang_getCanonicalType() => of_type;
        pointee -> Self = clang_getPointeeType() => of_type;
        element -> Self = clang_getElementType() => of_type;
        first_template_argument -> Self = clang_Type_getTemplateArgumentAsType(0) => of_type;
        declaration -> Cursor<'a> = clang_getTypeDeclaration() => cursor;
        bound -> Option<usize> = clang_getArraySize() => count;
        bytes -> Option<usize> = clang_Type_getSizeOf() => count;
        is_const -> bool = clang_isConstQualifiedType() => is_set;
    }

    pub fn kind(self) -> CXTypeKind {
        self.0.kind
    }

    /// A struct's own data members, without those of its bases.
    pub fn fields(self) -> Vec<Cursor<'a>> {
        let mut found = Vec::<CXCursor>::new();
        // SAFETY: the unit is alive, and the list is what the visitor expects.
        unsafe { clang_Type_visitFields(self.0, collect_field, (&raw mut found).cast()) };
        found.into_iter().map(cursor).collect()
    }
}
