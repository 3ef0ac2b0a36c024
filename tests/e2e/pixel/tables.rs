//! The reference decoders' tables, and the files that they were made from.

use lockstep_core::pixel::{ErrorRecord, Fed, Fragment, Options};

use crate::support::Folder;

/// The flags that choose these options.
pub fn flags(options: Options) -> String {
    let Options { dialect, quality, errors, .. } = options;
    let dialect = lockstep_core::pixel::Dialect::NAMES[dialect as usize];
    format!("--set dialect={dialect} --set quality={quality} --set errors={errors}")
}

/// A port of a vector set.
pub fn words(folder: &Folder, set: &str, port: &str) -> Vec<u128> {
    let text = folder.read(&format!("{set}/{port}.hex"));
    text.lines().map(|line| u128::from_str_radix(line, 16).unwrap()).collect()
}

/// The outputs in a vector set, as the table of digis and the table of errors.
pub fn of_set(folder: &Folder, set: &str) -> [String; 2] {
    let columns =
        ["x", "y", "adc", "digi", "raw_id", "module"].map(|port| words(folder, set, port));
    let mut digis = "index\tx\ty\tadc\tdigi\traw_id\tmodule\n".to_owned();
    for index in 0..columns[0].len() {
        let cells = columns.each_ref().map(|column| column[index].to_string());
        digis += &format!("{index}\t{}\n", cells.join("\t"));
    }
    let mut errors = "raw_id\tword\ttype\tfed\n".to_owned();
    for error in words(folder, set, "errors").into_iter().map(ErrorRecord) {
        errors +=
            &format!("{}\t{}\t{}\t{}\n", error.raw_id(), error.word(), error.r#type(), error.fed());
    }
    [digis, errors]
}

/// The cells of a table, without its header.
pub fn rows(table: &str) -> Vec<Vec<&str>> {
    table.lines().skip(1).map(|line| line.split('\t').collect()).collect()
}

/// One event of a `raw.bin`.
pub fn raw_event(fragments: &[(u32, Vec<u8>)]) -> Vec<u8> {
    let mut bytes = (fragments.len() as u32).to_le_bytes().to_vec();
    for (fed, fragment) in fragments {
        bytes.extend([*fed, fragment.len() as u32].map(u32::to_le_bytes).as_flattened());
        bytes.extend(fragment);
    }
    bytes
}

/// Requires the results of every row of a `fragments.tsv`, from the library and from the binary.
pub fn check_fragments(table: &str) {
    assert_eq!(rows(table).len(), 19);
    let folder = Folder::default();
    let (mut file, mut payloads, mut lengths, mut places) = (vec![], vec![], String::new(), vec![]);
    for (event, row) in rows(table).into_iter().enumerate() {
        let [name, id, stored, computed, errors, start, len, words] = row[..] else {
            panic!("{row:?}")
        };
        let bytes =
            words.split(' ').flat_map(|word| u64::from_str_radix(word, 16).unwrap().to_le_bytes());
        let (bytes, id): (Vec<_>, u32) = (bytes.collect(), id.parse().unwrap());
        let fragment = Fragment::new_checked(&bytes).unwrap();
        let crcs = [fragment.trailer().unwrap().crc(), fragment.crc()];
        assert_eq!(crcs.map(|crc| crc.to_string()), [stored, computed], "{name}");
        let found: Vec<_> =
            fragment.errors(Fed::from_id(id).unwrap()).map(|error| error.kind).collect();
        let codes: Vec<_> = found.iter().map(|&kind| (kind as u8).to_string()).collect();
        assert_eq!(codes.join(","), errors.trim_matches('-'), "{name}");

        let (start, len) = (start.parse().unwrap_or(0), len.parse::<usize>().unwrap());
        let payload = bytes[8 * start..][..8 * len].as_chunks().0.iter();
        payloads.extend(payload.map(|&word| u128::from(u32::from_le_bytes(word))));
        lengths += &format!("{:08x}\n", 2 * len);
        places.extend(
            found.into_iter().map(|kind| (kind.to_string(), format!("event {event} FED {id}"))),
        );
        file.extend(raw_event(&[(id, bytes)]));
    }

    folder.write("raw.bin", file);
    folder.lockstep("model pixel raw.bin --out set").exits(0);
    assert_eq!((words(&folder, "set", "words"), folder.read("set/words.len")), (payloads, lengths));
    assert!(
        words(&folder, "set", "errors").into_iter().all(|error| ErrorRecord(error).r#type() != 32)
    );
    let summary = folder.lockstep("run pixel raw.bin").exits(0).says("wrong CRC").stdout;
    for (error, place) in places {
        assert!(
            summary.lines().any(|line| line.contains(&error) && line.contains(&place)),
            "{summary}"
        );
    }
}
