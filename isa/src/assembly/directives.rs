//! The assembler's directives.

use super::FORMAT_VERSION;
use super::cursor::{Cursor, Result, parse_unsigned};
use super::parse::Assembler;
use crate::abi::MAX_WINDOW_USE;
use crate::{Array, Dim3, Origin, ParameterType, Pointer, ScalarType, SourceType, Word};

impl<'a> Assembler<'a> {
    /// Obeys a directive, and returns the word that it adds to the code, if any.
    pub(super) fn directive(&mut self, cursor: &mut Cursor<'a>) -> Result<Option<Word>> {
        let directive = cursor.name("a directive")?;
        match directive.text {
            ".heddle" => {
                let version = cursor.peek();
                if !(1..=FORMAT_VERSION).contains(&cursor.number("a format version")?) {
                    let message = format!("the newest assembly format here is {FORMAT_VERSION}");
                    return Err(version.error(message));
                }
            }
            ".kernel" if self.named => return Err(directive.error("a file holds one kernel")),
            ".kernel" => {
                self.draft.name = cursor.name("the kernel's name")?.text.to_owned();
                self.named = true;
            }
            ".param" => self.parameter(cursor)?,
            ".shared" => self.draft.shared_bytes = window_use(cursor)?,
            ".local" => self.draft.local_bytes = window_use(cursor)?,
            ".maxntid" => {
                self.draft.block_bounds.most_threads = Some(cursor.number("a number of threads")?)
            }
            ".reqntid" => {
                let x = cursor.number("a block's size")?;
                let mut next = || {
                    cursor
                        .expect(',')
                        .and_then(|()| cursor.number("a block's size"))
                };
                self.draft.block_bounds.required = Some(Dim3::new(x, next()?, next()?));
            }
            ".barriers" => self.draft.barrier_offset = Some(window_use(cursor)?),
            ".array" => self.array(cursor)?,
            ".module" => self.draft.module = cursor.string()?,
            ".variable" => self.variable(cursor)?,
            ".extern" => {
                let index = self.declared(cursor)?;
                self.draft.set_extern(index);
            }
            ".bytes" => self.contents(cursor)?,
            ".pointer" => self.pointer(cursor)?,
            ".file" => {
                let (number, next) = (cursor.peek(), self.draft.files.len() + 1);
                if cursor.number::<usize>("a file number")? != next {
                    return Err(number.error(format!("the next file's number is {next}")));
                }
                self.draft.files.push(cursor.string()?);
            }
            ".loc" => {
                let number = cursor.peek();
                let file: usize = cursor.number("a file number, or 0 for none")?;
                if file > self.draft.files.len() {
                    return Err(number.error(format!("there is no `.file {file}` above")));
                }
                self.origin = match file.checked_sub(1) {
                    Some(file) => Some(Origin {
                        file,
                        line: cursor.number("a line number")?,
                    }),
                    None => None,
                };
            }
            ".word" => return Ok(Some(Word::Raw(cursor.number("a 64-bit number")?))),
            other => {
                return Err(directive.error(format!(
                    "there is no directive `{other:.40}`; \
                     the directives are .heddle, .kernel, .param, .shared, .local, .array, .barriers, \
                     .maxntid, .reqntid, .module, .variable, .extern, .bytes, \
                     .pointer, .file, .loc and .word"
                )));
            }
        }
        Ok(None)
    }

    /// `TYPE name`, or `bytes name, SIZE, ALIGN`, and then perhaps `: SOURCE_TYPE`.
    fn parameter(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        let scalar = cursor.take("a type such as u32, u64, f32 or bytes", |text| match text {
            "bytes" => Some(None),
            _ => ScalarType::from_name(text).map(Some),
        })?;
        let name = cursor.name("the parameter's name")?;
        let mut number = |what| cursor.expect(',').and_then(|()| cursor.number(what));
        let ty = match scalar {
            Some(scalar) => ParameterType::Scalar(scalar),
            None => ParameterType::Bytes {
                size: number("a size")?,
                align: number("an alignment")?,
            },
        };
        (self.draft.add_parameter(name.text, ty)).map_err(|error| name.error(error.message))?;
        if cursor.eat(':') {
            let (start, source_type) = (cursor.peek(), source_type(cursor)?);
            if !source_type.has_size(ty.bytes()) {
                return Err(
                    start.error(format!("{source_type} has another size than the parameter"))
                );
            }
            let parameter = self.draft.symbols.parameters.last_mut();
            parameter.expect("it was just added").source_type = Some(source_type);
        }
        Ok(())
    }

    /// `name, SIZE, ALIGN`, and then perhaps `: TYPE`.
    fn variable(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        let name = cursor.name("the variable's name")?;
        let mut number = |what| cursor.expect(',').and_then(|()| cursor.number(what));
        let (bytes, align) = (number("a size")?, number("an alignment")?);
        let added = self.draft.add_variable(name.text, bytes, align);
        let index = added.map_err(|error| name.error(error.message))?;
        if cursor.eat(':') {
            let element = cursor.take("a type such as i32 or f32", ScalarType::from_name)?;
            self.draft.set_element(index, element);
        }
        Ok(())
    }

    /// `NUMBER shared OFFSET, SIZE, "name"`, or the same with `local`.
    fn array(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        let (number, next) = (cursor.peek(), self.draft.arrays.len() + 1);
        if cursor.number::<usize>("an array's number")? != next {
            return Err(number.error(format!("the next array's number is {next}")));
        }
        let is_shared = cursor.take("`shared` or `local`", |text| {
            matches!(text, "shared" | "local").then_some(text == "shared")
        })?;
        let mut number = || window_use(cursor).and_then(|it| cursor.expect(',').map(|()| it));
        let (offset, bytes) = (number()?, number()?);
        self.draft.arrays.push(Array {
            name: cursor.string()?,
            is_shared,
            offset,
            bytes,
        });
        Ok(())
    }

    /// `name, HEX`
    fn contents(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        let (name, index) = (cursor.peek(), self.declared(cursor)?);
        cursor.expect(',')?;
        let bytes: Vec<u8> = cursor.take("bytes, as two hexadecimal digits each", |text| {
            let byte = |at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
            (0..text.len()).step_by(2).map(byte).collect()
        })?;
        (self.draft.initialise(index, &bytes)).map_err(|error| name.error(error.message))
    }

    /// `name, OFFSET, target`
    fn pointer(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        let (name, index) = (cursor.peek(), self.declared(cursor)?);
        cursor.expect(',')?;
        let at = cursor.number("an offset")?;
        cursor.expect(',')?;
        let target = self.declared(cursor)?;
        (self.draft.add_pointer(index, Pointer { at, target }))
            .map_err(|error| name.error(error.message))
    }

    fn declared(&self, cursor: &mut Cursor<'a>) -> Result<usize> {
        cursor.take("a variable that is declared above", |text| {
            self.draft.symbols.variable(text)
        })
    }
}

fn source_type(cursor: &mut Cursor) -> Result<SourceType> {
    let ty = cursor.take(
        "a type such as i32, bool, f32* or void*",
        |text| match text {
            "bool" => Some(SourceType::Bool),
            "void" => Some(SourceType::Pointer(None)),
            _ => ScalarType::from_name(text).map(SourceType::Number),
        },
    )?;
    Ok(match ty {
        SourceType::Number(element) if cursor.eat('*') => SourceType::Pointer(Some(element)),
        SourceType::Number(ty) if cursor.eat('?') => SourceType::UsedAs(ty),
        SourceType::Pointer(_) => cursor.expect('*').map(|()| ty)?,
        _ => ty,
    })
}

fn window_use(cursor: &mut Cursor) -> Result<u32> {
    cursor.take(
        &format!("a size of at most {MAX_WINDOW_USE} bytes"),
        |text| {
            let bytes = parse_unsigned(text)?.try_into().ok();
            bytes.filter(|&bytes| bytes <= MAX_WINDOW_USE)
        },
    )
}
