//! The attribute and derive that bitray's lane code uses. `bitray_core::lanes` exports and explains them.

use proc_macro::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, parse_macro_input, parse_quote};

/// Forces every function and closure in an item inline.
///
/// SIMD code left out of line loses its caller's target features and runs twenty times slower. Inlining is left to the
/// compiler on microcontrollers, which have no SIMD and little flash, and in an unoptimised build of the core, where
/// inlined calls do not share stack slots and a kernel would overflow a thread's stack.
///
/// `#[lanes(operations)]` is for an `impl<L: Lanes>` of small functions that are called from everywhere. It runs each
/// body through `Primitives::operation`, so that the compiler optimises it once, and not at every call. On
/// microcontrollers that would only take flash.
#[proc_macro_attribute]
pub fn lanes(option: TokenStream, item: TokenStream) -> TokenStream {
    let mut item = parse_macro_input!(item as syn::Item);
    match (option.to_string().as_str(), &mut item) {
        ("", _) => {}
        ("operations", syn::Item::Impl(block)) => Operations.visit_item_impl_mut(block),
        _ => panic!("the one option is `operations`, on an impl block"),
    }
    ForceInline.visit_item_mut(&mut item);
    quote!(#item).into()
}

struct Operations;

impl VisitMut for Operations {
    fn visit_impl_item_fn_mut(&mut self, function: &mut syn::ImplItemFn) {
        let body = &function.block;
        function.block = parse_quote!({
            #[cfg(target_os = "none")]
            #body
            #[cfg(not(target_os = "none"))]
            L::operation(move || #body)
        });
    }
}

struct ForceInline;

fn force_inline(attributes: &mut Vec<Attribute>) {
    if !attributes.iter().any(|attribute| attribute.path().is_ident("inline")) {
        attributes.push(parse_quote!(#[cfg_attr(not(any(target_os = "none", unoptimised)), inline(always))]));
    }
}

impl VisitMut for ForceInline {
    fn visit_item_fn_mut(&mut self, function: &mut syn::ItemFn) {
        force_inline(&mut function.attrs);
        visit_mut::visit_item_fn_mut(self, function);
    }

    fn visit_impl_item_fn_mut(&mut self, function: &mut syn::ImplItemFn) {
        force_inline(&mut function.attrs);
        visit_mut::visit_impl_item_fn_mut(self, function);
    }

    fn visit_trait_item_fn_mut(&mut self, function: &mut syn::TraitItemFn) {
        if function.default.is_some() {
            force_inline(&mut function.attrs);
        }
        visit_mut::visit_trait_item_fn_mut(self, function);
    }

    fn visit_expr_closure_mut(&mut self, closure: &mut syn::ExprClosure) {
        force_inline(&mut closure.attrs);
        visit_mut::visit_expr_closure_mut(self, closure);
    }

    /// Stable Rust allows no attribute on the right of a `let`, but does on the tail of a block.
    fn visit_local_init_mut(&mut self, init: &mut syn::LocalInit) {
        visit_mut::visit_local_init_mut(self, init);
        if let Expr::Closure(closure) = &*init.expr {
            *init.expr = parse_quote!({ #closure });
        }
    }
}

/// Implements `State` field by field, for a struct whose one type parameter is `L: Lanes`.
///
/// With `#[record(quads = N)]` the struct is also a buffer layout of N 16-byte quads, in field order,
/// and gains `QUADS`, `load`, `store`, `load_row`, `store_row` and `quads`.
#[proc_macro_derive(State, attributes(record))]
pub fn derive_state(item: TokenStream) -> TokenStream {
    let item = parse_macro_input!(item as syn::ItemStruct);
    let name = &item.ident;
    let fields: Vec<_> = item.fields.iter().map(|field| &field.ident).collect();
    let lanes = quote!(::bitray_core::lanes);
    let sizes: Vec<_> =
        item.fields.iter().map(|syn::Field { ty, .. }| quote!(<#ty as #lanes::State<L>>::WORDS)).collect();
    let starts: Vec<_> =
        (0..sizes.len()).map(|k| &sizes[..k]).map(|before| quote!(0 #(+ #before)*)).collect();

    let record = item.attrs.iter().find(|attribute| attribute.path().is_ident("record")).map(|attribute| {
        let quads = attribute.parse_args::<syn::MetaNameValue>().expect("#[record(quads = N)]").value;
        quote! {
            #[#lanes::lanes]
            impl<L: #lanes::Lanes> #name<L> {
                /// The size of this record, in quads.
                pub const QUADS: u32 = #quads;

                /// Reads the record that starts at quad `at`.
                pub fn load(l: L, buffer: ::bitray_core::layout::Buffer, at: #lanes::Uint<L>) -> Self {
                    #lanes::State::from_words(l.load_quads::<#quads>(buffer, at).as_flattened())
                }

                /// Writes this record from quad `at` on.
                pub fn store(self, l: L, buffer: ::bitray_core::layout::Buffer, at: #lanes::Uint<L>) {
                    l.store_quads(buffer, at, &self.quads());
                }

                /// Reads the record at the start of a table's row.
                pub fn load_row(l: L, row: #lanes::TableRow<L>) -> Self {
                    #lanes::State::from_words(l.load_row::<#quads>(row).as_flattened())
                }

                /// Writes this record at the start of a table's row.
                pub fn store_row(self, l: L, row: #lanes::TableRow<L>) {
                    l.store_row(row, &self.quads(), <Self as #lanes::State<L>>::WORDS);
                }

                /// This record's words, padded with zeros.
                pub fn quads(self) -> [[#lanes::Uint<L>; 4]; #quads] {
                    const { assert!(<Self as #lanes::State<L>>::WORDS.div_ceil(4) == #quads) };
                    let mut quads = [[#lanes::Uint::from(0); 4]; #quads];
                    #lanes::State::to_words(self, quads.as_flattened_mut());
                    quads
                }
            }
        }
    });

    quote! {
        #[#lanes::lanes]
        impl<L: #lanes::Lanes> #lanes::State<L> for #name<L> {
            const WORDS: usize = 0 #(+ #sizes)*;

            fn zip(self, other: Self, zip: &impl #lanes::Zip<L>) -> Self {
                Self { #(#fields: #lanes::State::zip(self.#fields, other.#fields, zip)),* }
            }

            fn from_words(words: &[#lanes::Uint<L>]) -> Self {
                Self { #(#fields: #lanes::State::from_words(&words[#starts..])),* }
            }

            fn to_words(self, words: &mut [#lanes::Uint<L>]) {
                #(#lanes::State::to_words(self.#fields, &mut words[#starts..]);)*
            }
        }

        #record
    }
    .into()
}
