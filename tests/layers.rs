//! Reads the imports of the runtime and of the MPI wrappers: none runs upward, none forms a cycle.
//!
//! A file depends on the file that defines each name it uses, whatever re-exports lie between.
//! `mod` and `pub use` lines are no dependencies, and test code is exempt.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Item, UseTree, Visibility};

/// The top-level modules of each layer, from the lowest up.
type Layers = &'static [&'static [&'static str]];

const RUNTIME: Layers = &[
    &["sys"],
    &["settings", "symbols", "memchecker", "run"],
    &["measure"],
    &["sources"],
    &["output"],
    &["runtime"],
    &["capi", "fortran", "hooks", "facade"],
];

const MPI: Layers = &[
    &["library"],
    &["call"],
    &["handles"],
    &["message_sizes", "buffer_checks", "job"],
    &["exports"],
];

type Path = Vec<String>;

#[derive(Default)]
struct Module {
    /// The module whose file this one is written in: itself, unless it is inline.
    home: Path,
    file: String,
    items: BTreeSet<String>,
    /// Each with the name that it binds, which is `*` for a glob.
    imports: Vec<(String, Path)>,
    uses: BTreeSet<(Path, Usage)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Usage {
    Import,
    Code,
    Macro,
}

enum Target {
    Module(Path),
    ItemOf(Path),
}

#[derive(Default)]
struct Crate {
    modules: BTreeMap<Path, Module>,
    /// Name, defining module, and whether `#[macro_export]` puts it in the crate's root.
    macros: Vec<(String, Path, bool)>,
}

fn joined(path: &[String], name: impl ToString) -> Path {
    [path, &[name.to_string()]].concat()
}

/// Fills in a crate, starting from one module.
struct Reader<'a> {
    krate: &'a mut Crate,
    read: &'a dyn Fn(&str) -> Option<String>,
    folder: &'a str,
    path: Path,
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let conditions = attributes.iter().filter(|it| it.path().is_ident("cfg"));
    conditions
        .map(|it| it.meta.require_list().unwrap().tokens.to_string())
        .any(|it| it == "test" || it.replace(' ', "").starts_with("all(test,"))
}

impl Reader<'_> {
    fn module(&mut self) -> &mut Module {
        self.krate.modules.entry(self.path.clone()).or_default()
    }

    fn read_file(&mut self) {
        let stem = format!("{}/{}", self.folder, self.path.join("/"));
        let files = match self.path.is_empty() {
            true => vec![format!("{stem}lib.rs")],
            false => vec![format!("{stem}.rs"), format!("{stem}/mod.rs")],
        };
        let (text, file) = (files.into_iter())
            .find_map(|file| Some(((self.read)(&file)?, file)))
            .unwrap_or_else(|| panic!("{stem} has no file"));
        let syntax = syn::parse_file(&text).unwrap_or_else(|error| panic!("{file}: {error}"));
        (self.module().home, self.module().file) = (self.path.clone(), file);
        if !is_for_tests(&syntax.attrs) {
            self.visit_file(&syntax);
        }
    }

    fn read_child(&mut self, child: &syn::ItemMod) {
        let (home, file) = (self.module().home.clone(), self.module().file.clone());
        self.path.push(child.ident.to_string());
        match &child.content {
            Some((_, items)) => {
                (self.module().home, self.module().file) = (home, file);
                items.iter().for_each(|item| self.visit_item(item));
            }
            None => self.read_file(),
        }
        self.path.pop();
    }

    fn import(&mut self, prefix: &[String], tree: &UseTree, is_private: bool) {
        let path_of = |last: &syn::Ident| match last == "self" {
            true => prefix.to_vec(),
            false => joined(prefix, last),
        };
        let (name, path) = match tree {
            UseTree::Path(it) => {
                return self.import(&joined(prefix, &it.ident), &it.tree, is_private);
            }
            UseTree::Group(it) => {
                return (it.items.iter()).for_each(|tree| self.import(prefix, tree, is_private));
            }
            UseTree::Name(it) => (path_of(&it.ident).pop().unwrap(), path_of(&it.ident)),
            UseTree::Rename(it) => (it.rename.to_string(), path_of(&it.ident)),
            UseTree::Glob(_) => ("*".into(), prefix.to_vec()),
        };
        if is_private {
            self.module().uses.insert((path.clone(), Usage::Import));
        }
        self.module().imports.push((name, path));
    }

    /// Finds the paths in a macro's tokens. `prefix` is what stood before a `::{`.
    fn scan(&mut self, tokens: TokenStream, prefix: &[String]) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let is = |at: usize, mark| matches!(tokens.get(at), Some(TokenTree::Punct(it)) if it.as_char() == mark);
        let mut path = prefix.to_vec();
        for (at, token) in tokens.iter().enumerate() {
            let follows = |mark| is(at.wrapping_sub(1), mark);
            match token {
                TokenTree::Ident(name) => {
                    path.push(name.to_string());
                    if is(at + 1, ':') && is(at + 2, ':') {
                        continue;
                    }
                    let is_local = follows('.') || follows('$') || is(at + 1, ':');
                    let is_macro = is(at + 1, '!') && !is(at + 2, '=');
                    if path.len() > 1 || !is_local {
                        let usage = if is_macro { Usage::Macro } else { Usage::Code };
                        self.module().uses.insert((path, usage));
                    }
                }
                TokenTree::Punct(mark) if mark.as_char() == ':' => continue,
                TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                    self.scan(group.stream(), &path);
                }
                TokenTree::Group(group) => self.scan(group.stream(), &[]),
                // A path that ends in `::<`, `::*` or `::$name`.
                _ if path.len() > prefix.len() => {
                    self.module().uses.insert((path, Usage::Import));
                }
                _ => {}
            }
            path = prefix.to_vec();
        }
    }

    fn note(&mut self, path: &syn::Path, usage: Usage) {
        let names = path.segments.iter().map(|it| it.ident.to_string());
        self.module().uses.insert((names.collect(), usage));
    }
}

impl Visit<'_> for Reader<'_> {
    fn visit_item(&mut self, item: &Item) {
        let (attributes, name) = match item {
            Item::Const(it) => (&it.attrs, Some(&it.ident)),
            Item::Enum(it) => (&it.attrs, Some(&it.ident)),
            Item::Fn(it) => (&it.attrs, Some(&it.sig.ident)),
            Item::Macro(it) => (&it.attrs, it.ident.as_ref()),
            Item::Static(it) => (&it.attrs, Some(&it.ident)),
            Item::Struct(it) => (&it.attrs, Some(&it.ident)),
            Item::Trait(it) => (&it.attrs, Some(&it.ident)),
            Item::Type(it) => (&it.attrs, Some(&it.ident)),
            Item::Union(it) => (&it.attrs, Some(&it.ident)),
            Item::ExternCrate(it) => (&it.attrs, None),
            Item::ForeignMod(it) => (&it.attrs, None),
            Item::Impl(it) => (&it.attrs, None),
            Item::Mod(it) => (&it.attrs, None),
            Item::Use(it) => (&it.attrs, None),
            _ => panic!("{} has an item of an unknown kind", self.module().file),
        };
        if is_for_tests(attributes) {
            return;
        }
        self.module().items.extend(name.map(ToString::to_string));
        match (item, name) {
            (Item::Mod(child), _) => self.read_child(child),
            (Item::Use(it), _) => {
                self.import(&[], &it.tree, matches!(it.vis, Visibility::Inherited));
            }
            (Item::ExternCrate(it), _) => {
                let path = vec![it.ident.to_string()];
                self.module().imports.push(("_".into(), path));
            }
            (Item::Macro(it), Some(name)) => {
                let is_exported = (it.attrs.iter()).any(|it| it.path().is_ident("macro_export"));
                (self.krate.macros).push((name.to_string(), self.path.clone(), is_exported));
                self.visit_macro(&it.mac);
            }
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        if !is_for_tests(&function.attrs) {
            visit::visit_impl_item_fn(self, function);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.note(path, Usage::Code);
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.note(&call.path, Usage::Macro);
        self.scan(call.tokens.clone(), &[]);
    }

    fn visit_attribute(&mut self, _: &Attribute) {}

    fn visit_visibility(&mut self, _: &Visibility) {}
}

/// The names that are being looked up. An import may lead back to its own.
type Open = Vec<(Path, String)>;

impl Crate {
    fn read(folder: &str, read: &dyn Fn(&str) -> Option<String>) -> Self {
        let mut krate = Self::default();
        let mut reader = Reader {
            krate: &mut krate,
            read,
            folder,
            path: Vec::new(),
        };
        reader.read_file();
        krate
    }

    /// All that a name stands for in a module: it may be both a module and a function.
    fn look_up(&self, module: &Path, name: &str, open: &mut Open) -> Vec<Target> {
        let (scope, child) = (&self.modules[module], joined(module, name));
        let mut found = Vec::new();
        if self.modules.contains_key(&child) {
            found.push(Target::Module(child));
        }
        if scope.items.contains(name) {
            found.push(Target::ItemOf(module.clone()));
        }
        for (known, home, is_exported) in &self.macros {
            if *is_exported && module.is_empty() && known == name {
                found.push(Target::ItemOf(home.clone()));
            }
        }
        if open.contains(&(module.clone(), name.into())) {
            return found;
        }
        open.push((module.clone(), name.into()));
        for (_, path) in scope.imports.iter().filter(|it| it.0 == name) {
            let targets = self.resolve(module, path, open);
            found.extend(targets);
        }
        let is_bound = !found.is_empty() || scope.imports.iter().any(|it| it.0 == name);
        for (_, path) in scope.imports.iter().filter(|it| it.0 == "*" && !is_bound) {
            for target in self.resolve(module, path, open) {
                if let Target::Module(source) = target {
                    found.extend(self.look_up(&source, name, open));
                }
            }
        }
        open.pop();
        found
    }

    /// Nothing for a local variable, or for a name from another crate.
    fn resolve(&self, from: &Path, path: &[String], open: &mut Open) -> Vec<Target> {
        let mut found = vec![Target::Module(from.clone())];
        for (index, name) in path.iter().enumerate() {
            let Some(Target::Module(module)) =
                found.iter().find(|it| matches!(it, Target::Module(_)))
            else {
                break;
            };
            found = match name.as_str() {
                "crate" => vec![Target::Module(Vec::new())],
                "super" => vec![Target::Module(module[..module.len().max(1) - 1].to_vec())],
                "self" => continue,
                _ => match self.look_up(module, name, open) {
                    // A macro or an `extern` block defines it, or it comes from another crate.
                    none if none.is_empty() && index > 0 => vec![Target::ItemOf(module.clone())],
                    some => some,
                },
            };
        }
        found
    }

    /// For each pair of files, by their modules: the paths by which the first uses the second.
    fn dependencies(&self) -> BTreeMap<(&Path, &Path), BTreeSet<String>> {
        let mut all: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
        for (from, module) in &self.modules {
            for (path, usage) in &module.uses {
                let mut targets = self.resolve(from, path, &mut Vec::new());
                if *usage == Usage::Macro && path.len() == 1 && targets.is_empty() {
                    // In scope by the order of the text.
                    let known = self.macros.iter().filter(|it| it.0 == path[0]);
                    targets.extend(known.map(|it| Target::ItemOf(it.1.clone())));
                }
                let is_only_module = targets.iter().all(|it| matches!(it, Target::Module(_)));
                for target in targets {
                    let to = match target {
                        Target::ItemOf(to) => to,
                        // A module's own folder is only the way to the names in it.
                        Target::Module(to) if from.starts_with(&to) => continue,
                        Target::Module(to) if *usage == Usage::Import && is_only_module => to,
                        Target::Module(_) => continue,
                    };
                    let files = (&module.home, &self.modules[&to].home);
                    if files.0 != files.1 {
                        all.entry(files).or_default().insert(path.join("::"));
                    }
                }
            }
        }
        all
    }

    fn faults(&self, layers: Layers) -> Vec<String> {
        // The root's own code is above all layers.
        let layer = |module: &Path| match module.first() {
            Some(top) => layers.iter().position(|it| it.contains(&top.as_str())),
            None => Some(layers.len()),
        };
        let mut faults: Vec<String> = (self.modules.iter())
            .filter(|(path, _)| path.len() == 1 && layer(path).is_none())
            .map(|(path, module)| format!("no layer: {}: {}", module.file, path[0]))
            .collect();
        // Between the two siblings that hold the files. A folder stands for its own `mod.rs`.
        let mut steps: BTreeMap<(Path, Path), Vec<String>> = BTreeMap::new();
        for ((from, to), paths) in self.dependencies() {
            let (user, definer) = (&self.modules[from].file, &self.modules[to].file);
            let text = format!(
                "{user} uses {} of {definer}",
                Vec::from_iter(paths).join(", ")
            );
            if layer(from)
                .zip(layer(to))
                .is_some_and(|(from, to)| from < to)
            {
                faults.push(format!("upward: {text}"));
                continue;
            }
            let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
            let sibling =
                |file: &Path| joined(&file[..shared], file.get(shared).map_or("", |it| it));
            steps
                .entry((sibling(from), sibling(to)))
                .or_default()
                .push(text);
        }
        let leads = |start: &Path, goal: &Path| {
            let (mut seen, mut next) = (BTreeSet::new(), vec![start]);
            while let Some(here) = next.pop() {
                if seen.insert(here) {
                    next.extend(steps.keys().filter(|it| it.0 == *here).map(|it| &it.1));
                }
            }
            seen.contains(goal)
        };
        for ((from, to), texts) in &steps {
            if leads(to, from) {
                faults.extend(texts.iter().map(|text| format!("cycle: {text}")));
            }
        }
        faults
    }

    fn uses_past_the_facade(&self) -> BTreeSet<String> {
        let mut faults = BTreeSet::new();
        for module in self.modules.values() {
            let in_code = module.uses.iter().map(|it| &it.0).filter(|it| it.len() > 1);
            for path in module.imports.iter().map(|it| &it.1).chain(in_code) {
                if path[0] == "tau" && path.get(1).is_none_or(|name| name != "facade") {
                    faults.insert(format!("{} uses {}", module.file, path.join("::")));
                }
            }
        }
        faults
    }
}

/// Cargo runs a test in its package's folder.
fn on_disk(folder: &str) -> Crate {
    Crate::read(folder, &|file| std::fs::read_to_string(file).ok())
}

fn assert_layered(folder: &str, layers: Layers) {
    let krate = on_disk(folder);
    assert!(krate.dependencies().len() > krate.modules.len());
    let faults = krate.faults(layers);
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn the_runtime_is_layered() {
    assert_layered("src", RUNTIME);
}

#[test]
fn the_mpi_wrappers_are_layered() {
    assert_layered("crates/mpi/src", MPI);
}

#[test]
fn the_mpi_wrappers_use_only_the_facade() {
    let faults = on_disk("crates/mpi/src").uses_past_the_facade();
    assert!(faults.is_empty(), "{faults:#?}");
}

/// A sound crate, with some more code at the end of some of its files.
fn sample(additions: &[(&str, &str)]) -> Crate {
    const FILES: [(&str, &str); 5] = [
        ("lib.rs", "mod low; mod high;"),
        (
            "low/mod.rs",
            "mod a; mod b; pub use a::A; pub use b::*; pub fn own() {}",
        ),
        ("low/a.rs", "pub struct A;"),
        ("low/b.rs", "use super::A; pub fn of_b() {}"),
        (
            "high.rs",
            "use crate::low; pub fn top() {} #[macro_export] macro_rules! shout { () => {} }",
        ),
    ];
    Crate::read("src", &|file| {
        let parts = FILES.iter().chain(additions);
        let parts = parts.filter(|it| file == format!("src/{}", it.0));
        parts.map(|it| it.1.to_owned()).reduce(|a, b| a + &b)
    })
}

fn faults_with(additions: &[(&str, &str)]) -> Vec<String> {
    sample(additions).faults(&[&["low"], &["high"]])
}

#[test]
fn an_upward_import_is_found_however_it_is_written() {
    for code in [
        "use crate::high;",
        "use crate::{low::{self}, high::{top as other}};",
        "use crate::high::*;",
        "fn f() { crate::high::top() }",
        "fn f() { use super::super::high::top; }",
        "fn f() -> Vec<crate::high::Made> {}",
        "mod inner { fn f() { crate::high::top() } }",
        "fn f() { assert!(g([crate::high::top::<u8>()])) }",
        "macro_rules! m { () => { $crate::high::top() } }",
        "macro_rules! m { ($name:ident) => { $crate::high::$name() } }",
        "macro_rules! m { () => { use $crate::{high::{top}}; } }",
        "use crate::shout;",
        "fn f() { shout!() }",
        "pub use crate::high::top; fn f() { top() }",
        "#[cfg(not(test))] use crate::high::top;",
    ] {
        let faults = faults_with(&[("low/a.rs", code)]);
        let is_it = |it: &String| it.starts_with("upward: src/low/a.rs") && it.ends_with("high.rs");
        assert!(faults.len() == 1 && is_it(&faults[0]), "{code}: {faults:?}");
    }
}

#[test]
fn test_code_and_re_exports_are_no_dependencies() {
    for code in [
        "#[cfg(test)] mod tests { use crate::high::top; }",
        "impl A { #[cfg(test)] fn f() { crate::high::top() } }",
        "pub use super::b::of_b;",
        "use crate::low; pub(super) fn f(high: low::A) { m!(high.top, \"crate::high\") }",
    ] {
        assert_eq!(faults_with(&[("low/a.rs", code)]), [""; 0], "{code}");
    }
}

#[test]
fn a_module_in_no_layer_is_found() {
    let faults = faults_with(&[("lib.rs", "mod stray;"), ("stray.rs", "")]);
    assert_eq!(faults, ["no layer: src/stray.rs: stray"]);
}

#[test]
fn cycles_are_found_at_any_depth() {
    assert_eq!(
        faults_with(&[("low/a.rs", "use super::*; fn f() { of_b() }")]),
        [
            "cycle: src/low/a.rs uses of_b of src/low/b.rs",
            "cycle: src/low/b.rs uses super::A of src/low/a.rs"
        ]
    );
    let own_code = [
        ("low/mod.rs", "fn f() { b::of_b() }"),
        ("low/a.rs", "use super::own;"),
    ];
    assert_eq!(faults_with(&own_code).len(), 3);
    let one_layer = sample(&[("low/a.rs", "use crate::high::top;")]).faults(&[&["low", "high"]]);
    assert!(one_layer.len() == 2 && one_layer.iter().all(|it| it.starts_with("cycle: ")));
}

#[test]
fn a_use_past_the_facade_is_found() {
    let count = |code| sample(&[("high.rs", code)]).uses_past_the_facade().len();
    assert_eq!(
        count("use tau::facade::{self, warn}; fn f(tau: u8) { g(tau) }"),
        0
    );
    for code in [
        "use tau::{facade, warn};",
        "pub use tau::*;",
        "use tau as runtime;",
        "extern crate tau;",
        "fn f() { m!(::tau::sys::lock()) }",
    ] {
        assert_eq!(count(code), 1, "{code}");
    }
}
