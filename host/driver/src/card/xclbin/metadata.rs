//! The XML in an xclbin, which names the FPGA part and gives each kernel's arguments.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use roxmltree::{Document, Node};

use super::container::{Malformed, Section};
use super::contents::{Argument, ArgumentKind, Kernel};
use super::text::printable;

#[derive(Default)]
pub struct Metadata {
    pub fpga_device_name: String,
    pub kernels: Vec<Declared>,
}

/// A kernel with no compute units yet.
pub struct Declared {
    pub kernel: Kernel,
    /// How many more arguments it has, which the runtime fills in.
    pub hidden_args: usize,
}

pub fn parse(section: Option<&[u8]>) -> Result<Metadata, Malformed> {
    let Some(bytes) = section else { return Ok(Metadata::default()) };
    let text = String::from_utf8_lossy(bytes);
    parse_xml(text.trim_end_matches('\0'))
        .map_err(|cause| Section::Metadata.error(printable(&cause)))
}

fn parse_xml(text: &str) -> Result<Metadata, String> {
    let document = Document::parse(text).map_err(|cause| format!("bad XML: {cause}"))?;
    let mut device = document.root();
    for name in ["project", "platform", "device"] {
        device = children(device, name).next().ok_or(format!("its XML has no <{name}>"))?;
    }
    let core = children(device, "core").next();
    let kernels = core.into_iter().flat_map(|core| children(core, "kernel"));
    Ok(Metadata {
        fpga_device_name: printable(device.attribute("fpgaDevice").unwrap_or_default()),
        kernels: kernels.map(kernel).collect::<Result<_, _>>()?,
    })
}

fn kernel(node: Node<'_, '_>) -> Result<Declared, String> {
    let name = required(node, "name")?;
    let mut by_id = BTreeMap::new();
    let mut hidden_args = 0;
    for node in children(node, "arg") {
        let part = argument(node)?;
        if required(node, "id")?.is_empty() {
            hidden_args += 1;
            continue;
        }
        // A vector is listed one component at a time, under one id.
        match by_id.entry(number(node, "id")?) {
            Entry::Vacant(entry) => drop(entry.insert(part)),
            Entry::Occupied(entry) => {
                let whole = entry.into_mut();
                whole.size = whole.size.saturating_add(part.size);
                whole.host_size = whole.host_size.saturating_add(part.host_size);
                whole.offset = whole.offset.min(part.offset);
            }
        }
    }
    if let Some((missing, id)) = (0..).zip(by_id.keys()).find(|(index, id)| index != *id) {
        return Err(format!("kernel {name} has an argument {id}, but no argument {missing}"));
    }
    let args = by_id.into_values().collect();
    Ok(Declared { kernel: Kernel { name, args, compute_units: Vec::new() }, hidden_args })
}

fn argument(node: Node<'_, '_>) -> Result<Argument, String> {
    required(node, "addressQualifier")?;
    let kind = match number(node, "addressQualifier")? {
        0 => ArgumentKind::Scalar,
        1 | 2 => ArgumentKind::Buffer,
        3 => ArgumentKind::Local,
        4 => ArgumentKind::Stream,
        code => return Err(format!("{} has the unknown addressQualifier {code}", place(node))),
    };
    Ok(Argument {
        name: required(node, "name")?,
        kind,
        host_type: printable(node.attribute("type").unwrap_or("no-type")),
        port: printable(node.attribute("port").unwrap_or("no-port")),
        offset: number(node, "offset")?,
        size: number(node, "size")?,
        host_size: number(node, "hostSize")?,
    })
}

fn children<'a, 'input>(
    parent: Node<'a, 'input>,
    name: &'static str,
) -> impl Iterator<Item = Node<'a, 'input>> {
    parent.children().filter(move |child| child.has_tag_name(name))
}

fn required(node: Node<'_, '_>, attribute: &str) -> Result<String, String> {
    let value = node.attribute(attribute).map(printable);
    value.ok_or_else(|| format!("{} has no {attribute}", place(node)))
}

/// A number as C writes it. Nothing means zero.
fn number(node: Node<'_, '_>, attribute: &str) -> Result<u64, String> {
    let text = node.attribute(attribute).unwrap_or_default().trim();
    let parsed = match text.as_bytes() {
        [] => Ok(0),
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&text[2..], 16),
        [b'0', ..] => u64::from_str_radix(text, 8),
        _ => text.parse(),
    };
    parsed.map_err(|_| format!("{} has {attribute}={text:?}, which is not a number", place(node)))
}

fn place(node: Node<'_, '_>) -> String {
    let line = node.document().text_pos_at(node.range().start).row;
    format!("the <{}> on line {line}", node.tag_name().name())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_args(args: &str) -> Result<Declared, String> {
        let text = format!(
            "<project><platform><device><core><kernel name='k'>\n{args}</kernel></core></device>\
             </platform></project>"
        );
        Ok(parse_xml(&text)?.kernels.remove(0))
    }

    #[test]
    fn arguments_are_sorted_merged_and_hidden_as_xrt_does() {
        let declared = parse_args(
            "<arg name='v' id='1' addressQualifier='0' offset='0x24' size='4' hostSize='4'/>
             <arg name='printf_buffer' id='' addressQualifier='1'/>
             <arg name='w' id='1' addressQualifier='0' offset='040' size='0X4' hostSize='4'/>
             <arg name='s' id='0' addressQualifier='4' size='' type='stream&lt;int&gt;&amp;'/>",
        )
        .unwrap();
        let [stream, vector] = &declared.kernel.args[..] else { panic!("two arguments") };
        assert_eq!((stream.kind, stream.size), (ArgumentKind::Stream, 0));
        assert_eq!((&*stream.host_type, &*stream.port), ("stream<int>&", "no-port"));
        assert_eq!((&*vector.name, &*vector.host_type), ("v", "no-type"));
        assert_eq!((vector.offset, vector.size, vector.host_size), (32, 8, 8));
        assert_eq!(declared.hidden_args, 1);
    }

    #[test]
    fn a_bad_argument_is_named() {
        let cause = |args| parse_args(args).err().unwrap();
        assert_eq!(
            cause("<arg name='a' id='1' addressQualifier='0'/>"),
            "kernel k has an argument 1, but no argument 0"
        );
        assert_eq!(
            cause("<arg name='a' id='0' addressQualifier='0' size='0xg'/>"),
            "the <arg> on line 2 has size=\"0xg\", which is not a number"
        );
        assert_eq!(cause("<arg name='a' id='0'/>"), "the <arg> on line 2 has no addressQualifier");
        assert!(cause("<arg name='a' id='0' addressQualifier='7'/>").ends_with("Qualifier 7"));
    }

    #[test]
    fn deep_nesting_does_not_overflow_the_stack() {
        let cause = parse_xml(&"<a>".repeat(100_000)).err().unwrap();
        assert!(cause.starts_with("bad XML"), "{cause}");
    }
}
