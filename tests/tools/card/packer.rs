//! Packs xclbin files with no bitstream, which XRT's noop mode loads. Debian has no `xclbinutil`.

/// The platform of an Alveo U250.
pub const U250: &str = "xilinx_u250_gen3x16_xdma_4_1_202210_1";
/// Memories from this index on are streams; those before it are banks.
pub const FIRST_STREAM: usize = 4;

/// What an argument takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Buffer,
    Scalar(usize),
    Stream,
}

/// A kernel, and the compute units `NAME_1`, `NAME_2` and so on.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: String,
    pub args: Vec<(String, Kind)>,
    /// For each compute unit, pairs of an argument's index and a memory's.
    pub units: Vec<Vec<(usize, usize)>>,
    pub free_running: bool,
}

/// What an xclbin will hold.
#[derive(Clone, Debug)]
pub struct Design {
    pub xsa_name: String,
    pub mode: u16,
    /// Every byte of the UUID.
    pub uuid: u8,
    pub bank_mebibytes: u64,
    pub kernels: Vec<Kernel>,
}

impl Design {
    /// The C prototypes in `listing`, as `lockstep list` prints them, each with `units` compute
    /// units. Unit i is on bank i. Streams are linked two by two, in the order of their listing.
    pub fn of_listing(listing: &str, units: usize) -> Self {
        let mut stream_ends = 0..;
        let kernels = listing.split("void ").skip(1).map(|prototype| {
            let (name, rest) = prototype.split_once('(').unwrap();
            let lines = rest.split_once(");").unwrap().0.lines();
            let code = lines.map(|line| line.split("//").next().unwrap()).collect::<String>();
            let args: Vec<_> = code.split(',').map(argument).collect();
            let mut wiring = vec![Vec::new(); units];
            for (index, (_, kind)) in args.iter().enumerate() {
                let first_memory = match kind {
                    Kind::Buffer => 0,
                    Kind::Stream => FIRST_STREAM + stream_ends.next().unwrap() / 2 * units,
                    Kind::Scalar(_) => continue,
                };
                (0..units).for_each(|unit| wiring[unit].push((index, first_memory + unit)));
            }
            Kernel { name: name.to_owned(), args, units: wiring, free_running: false }
        });
        let kernels: Vec<_> = kernels.collect();
        assert!(!kernels.is_empty(), "no prototype in\n{listing}");
        Self { xsa_name: U250.to_owned(), mode: 0, uuid: 1, bank_mebibytes: 16 << 10, kernels }
    }

    /// The kernel of this name.
    pub fn kernel(&mut self, name: &str) -> &mut Kernel {
        self.kernels.iter_mut().find(|kernel| kernel.name == name).unwrap()
    }

    /// The file.
    pub fn pack(&self) -> Vec<u8> {
        self.pack_sections(&self.sections())
    }

    /// The kind and bytes of EMBEDDED_METADATA, MEM_TOPOLOGY, IP_LAYOUT and CONNECTIVITY.
    pub fn sections(&self) -> [(u32, Vec<u8>); 4] {
        let (ips, connections) = self.compute_units();
        [(2, self.xml().into_bytes()), (6, self.memories()), (8, ips), (7, connections)]
    }

    /// A file with this design's header, and any sections.
    pub fn pack_sections(&self, sections: &[(u32, Vec<u8>)]) -> Vec<u8> {
        let mut file = padded(b"xclbin2", 456 + 40 * sections.len());
        file[8..296].fill(0xff);
        put(&mut file, 330, &[2, 13]);
        put(&mut file, 332, &self.mode.to_le_bytes());
        put(&mut file, 352, self.xsa_name.as_bytes());
        put(&mut file, 416, &[self.uuid; 16]);
        put(&mut file, 448, &(sections.len() as u32).to_le_bytes());
        for (row, (kind, bytes)) in sections.iter().enumerate() {
            let (at, offset) = (456 + 40 * row, file.len().next_multiple_of(8));
            put(&mut file, at, &kind.to_le_bytes());
            put(&mut file, at + 24, &(offset as u64).to_le_bytes());
            put(&mut file, at + 32, &(bytes.len() as u64).to_le_bytes());
            file.resize(offset, 0);
            file.extend(bytes);
        }
        let length = file.len() as u64;
        put(&mut file, 304, &length.to_le_bytes());
        file
    }

    fn xml(&self) -> String {
        let mut bases = (0..).map(base);
        let kernels: String = self.kernels.iter().map(|kernel| kernel.xml(&mut bases)).collect();
        format!(
            "<project name='test'><platform><device name='fpga0' fpgaDevice='xcu250'>\n\
             <core name='OCL_REGION_0' target='bitstream' type='clc_region'>\n\
             {kernels}</core></device></platform></project>\n"
        )
    }

    fn memories(&self) -> Vec<u8> {
        let wired = self.kernels.iter().flat_map(|kernel| kernel.units.concat());
        let count = wired.map(|(_, memory)| memory + 1).fold(FIRST_STREAM, usize::max) as u64;
        let mut table = count.to_le_bytes().to_vec();
        for index in 0..count {
            let (kind, kibibytes, tag) = match index.checked_sub(FIRST_STREAM as u64) {
                None => (1, self.bank_mebibytes << 10, format!("bank{index}")),
                Some(stream) => (9, 0, format!("dc_{stream}")),
            };
            table.extend(padded(&[kind, 1], 8));
            table.extend([kibibytes, (index + 4) << 36].map(u64::to_le_bytes).concat());
            table.extend(padded(tag.as_bytes(), 16));
        }
        table
    }

    /// The sections IP_LAYOUT and CONNECTIVITY.
    fn compute_units(&self) -> (Vec<u8>, Vec<u8>) {
        let (mut ips, mut connections) = (Vec::new(), Vec::new());
        for kernel in &self.kernels {
            for (wiring, number) in kernel.units.iter().zip(1..) {
                let ip = ips.len();
                let (properties, base) = match kernel.free_running {
                    true => (0x200, u64::MAX),
                    false => (1 | (ip as u32) << 1, base(ip)),
                };
                let name = padded(format!("{0}:{0}_{number}", kernel.name).as_bytes(), 64);
                let start = [1, properties].map(u32::to_le_bytes).concat();
                ips.push([start, base.to_le_bytes().to_vec(), name].concat());
                let row =
                    |&(arg, memory)| [arg, ip, memory].map(|n: usize| (n as u32).to_le_bytes());
                connections.extend(wiring.iter().map(|wire| row(wire).concat()));
            }
        }
        let table = |rows: Vec<Vec<u8>>, start| {
            [padded(&(rows.len() as u32).to_le_bytes(), start), rows.concat()].concat()
        };
        (table(ips, 8), table(connections, 4))
    }
}

impl Kernel {
    fn xml(&self, bases: &mut impl Iterator<Item = u64>) -> String {
        let name = &self.name;
        let protocol = if self.free_running { "ap_ctrl_none" } else { "ap_ctrl_hs" };
        let mut xml = format!(
            "<kernel name='{name}' language='c' workGroupSize='1' hwControlProtocol='{protocol}'>\n\
             <port name='GMEM' mode='master' range='0xFFFFFFFF' dataWidth='64'/>\n\
             <port name='S_AXI_CONTROL' mode='slave' range='0x1000' dataWidth='32'/>\n\
             <port name='LINK' mode='read_only' dataWidth='64'/>\n"
        );
        for (id, (name, kind)) in self.args.iter().enumerate() {
            let register = 16 + 12 * id;
            let (qualifier, port, offset, size, host_size) = match *kind {
                Kind::Buffer => (1, "GMEM", register, 8, 8),
                Kind::Scalar(bytes) => (0, "S_AXI_CONTROL", register, bytes, bytes),
                Kind::Stream => (4, "LINK", 0, 0, 8),
            };
            xml += &format!(
                "<arg name='{name}' id='{id}' addressQualifier='{qualifier}' port='{port}' \
                 offset='{offset:#x}' size='{size}' hostSize='{host_size}' type='void*'/>\n"
            );
        }
        xml += "<compileWorkGroupSize x='1' y='1' z='1'/><maxWorkGroupSize x='1' y='1' z='1'/>\n";
        for (number, base) in (1..=self.units.len()).zip(bases) {
            xml += &format!(
                "<instance name='{name}_{number}'>\
                 <addrRemap base='{base:#x}' port='S_AXI_CONTROL'/></instance>\n"
            );
        }
        xml + "</kernel>\n"
    }
}

fn argument(declaration: &str) -> (String, Kind) {
    let (c_type, name) = declaration.trim().rsplit_once(' ').unwrap();
    let kind = match (name.as_bytes()[0], c_type) {
        (b'*', _) => Kind::Buffer,
        (b'&', _) => Kind::Stream,
        (_, "uint32_t") => Kind::Scalar(4),
        (_, "uint64_t") => Kind::Scalar(8),
        _ => panic!("cannot pack {declaration}"),
    };
    (name.trim_start_matches(['*', '&']).to_owned(), kind)
}

fn base(ip: usize) -> u64 {
    0x180_0000 + 0x1_0000 * ip as u64
}

fn padded(bytes: &[u8], len: usize) -> Vec<u8> {
    let mut field = bytes.to_vec();
    field.resize(len, 0);
    field
}

fn put(file: &mut [u8], at: usize, bytes: &[u8]) {
    file[at..][..bytes.len()].copy_from_slice(bytes);
}
