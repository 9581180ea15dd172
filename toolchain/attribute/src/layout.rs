//! The code behind `#[derive(DeviceLayout)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Lit, Member, Meta, NestedMeta, Result, parse_quote};

pub fn derive(mut input: DeriveInput) -> Result<TokenStream> {
    let (name, text) = (input.ident.clone(), input.ident.to_string());
    let (representation, alignment) = representation(&input)?;
    let layout = quote!(crate::layout);
    let constants = match (&input.data, representation.as_deref()) {
        (Data::Struct(data), Some("C" | "transparent")) => {
            let fields = data.fields.iter().enumerate().map(|(index, field)| {
                let member = field.ident.clone().map_or(index.into(), Member::Named);
                let ty = &field.ty;
                quote!(#layout::Field {
                    name: stringify!(#member),
                    offset: core::mem::offset_of!(Self, #member),
                    layout: <#ty as #layout::DeviceLayout>::LAYOUT,
                })
            });
            quote! {
                const FIELDS: &'static [#layout::Field] = &[#(#fields),*];
                const LAYOUT: &'static #layout::Layout =
                    &#layout::Layout::of_struct::<Self>(#text, #alignment, <Self as #layout::DeviceLayout>::FIELDS);
            }
        }
        (Data::Enum(data), Some(integer @ ("u8" | "u32")))
            if data
                .variants
                .iter()
                .all(|variant| variant.fields.is_empty()) =>
        {
            let size: usize = if integer == "u8" { 1 } else { 4 };
            quote! {
                const LAYOUT: &'static #layout::Layout =
                    &#layout::Layout::of_number::<Self>(#text, #size);
            }
        }
        _ => {
            let message = "what crosses to a device must be a #[repr(C)] struct, \
                           or a #[repr(u32)] enum without fields";
            return Err(Error::new_spanned(name, message));
        }
    };
    for parameter in input.generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(#layout::DeviceLayout));
    }
    let (parameters, arguments, conditions) = input.generics.split_for_impl();
    Ok(quote! {
        impl #parameters #layout::DeviceLayout for #name #arguments #conditions { #constants }
    })
}

/// The word in `#[repr(..)]`, and the alignment that it asks for.
fn representation(input: &DeriveInput) -> Result<(Option<String>, usize)> {
    let (mut word, mut alignment) = (None, 1);
    for attribute in input.attrs.iter().filter(|it| it.path.is_ident("repr")) {
        let Meta::List(list) = attribute.parse_meta()? else {
            continue;
        };
        for item in list.nested {
            match item {
                NestedMeta::Meta(Meta::Path(path)) => {
                    word = path.get_ident().map(ToString::to_string)
                }
                NestedMeta::Meta(Meta::List(list)) if list.path.is_ident("align") => {
                    if let Some(NestedMeta::Lit(Lit::Int(bytes))) = list.nested.first() {
                        alignment = bytes.base10_parse()?;
                    }
                }
                other => return Err(Error::new_spanned(other, "kernels cannot share this")),
            }
        }
    }
    Ok((word, alignment))
}
