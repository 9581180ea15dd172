//! `cuda_std`'s `#[kernel]` and `#[address_space]`, for a rustc without `rustc_codegen_nvvm`.
//!
//! The device's copy of `cuda_std` exports these in place of its own. `DeviceLayout` is the kernels'
//! own, and is used for the host too.

mod layout;

use proc_macro::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, FnArg, Ident, ItemFn, ItemStatic, Type, parse_macro_input, parse_quote};

/// Makes a function a kernel that the host launches by name, with arguments by value.
///
/// rustc would pass a struct as an array of integers and copy it to the stack. So each
/// parameter becomes a reference here, and the lowering points it at parameter space.
/// A parameter declared as `&T` is that reference itself: the host still passes a `T`.
///
/// The kernel has the function's name, unless the attribute's argument gives another as a string.
#[proc_macro_attribute]
pub fn kernel(name: TokenStream, item: TokenStream) -> TokenStream {
    let mut function = parse_macro_input!(item as ItemFn);
    if function.sig.unsafety.is_none() {
        let error = Error::new_spanned(&function.sig, "a kernel must be an `unsafe fn`");
        return error.to_compile_error().into();
    }
    let mut bindings = Vec::new();
    for (index, input) in function.sig.inputs.iter_mut().enumerate() {
        if let FnArg::Typed(parameter) = input.clone()
            && !matches!(*parameter.ty, Type::Reference(_))
        {
            let name = format_ident!("kernel_parameter_{index}");
            let (pattern, ty) = (parameter.pat, parameter.ty);
            // The read is sound, because the body cannot name the original.
            bindings.push(quote!(let #pattern: #ty = unsafe { ::core::ptr::read(#name) };));
            *input = parse_quote!(#name: &#ty);
        }
    }
    let (attributes, visibility, body) = (&function.attrs, &function.vis, &function.block.stmts);
    let signature = &mut function.sig;
    signature.abi = Some(parse_quote!(extern "ptx-kernel"));
    let name = proc_macro2::TokenStream::from(name);
    let symbol = if name.is_empty() {
        quote!(no_mangle)
    } else {
        quote!(export_name = #name)
    };
    quote! {
        #(#attributes)*
        #[unsafe(#symbol)]
        #visibility #signature { #(#bindings)* #(#body)* }
    }
    .into()
}

/// Puts a static in the block's shared memory; `cuda_std::shared_array!` expands to it.
#[proc_macro_attribute]
pub fn address_space(space: TokenStream, item: TokenStream) -> TokenStream {
    let space = parse_macro_input!(space as Ident);
    if space != "shared" {
        let error = Error::new_spanned(space, "only the `shared` address space is supported");
        return error.to_compile_error().into();
    }
    let item = parse_macro_input!(item as ItemStatic);
    // `used` stops LLVM from treating the static as private to one thread.
    quote!(#[used] #[unsafe(link_section = ".shared")] #item).into()
}

/// Asserts and describes how a type lies in memory; see the kernels' `layout` module.
#[proc_macro_derive(DeviceLayout)]
pub fn device_layout(item: TokenStream) -> TokenStream {
    let derived = layout::derive(parse_macro_input!(item));
    derived.unwrap_or_else(Error::into_compile_error).into()
}
